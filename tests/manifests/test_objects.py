import pytest

from extensions.errors import InputError
from extensions.manifests.contents import MASK, containers, masked, pod_template
from extensions.manifests.kinds import Kinds, Resource
from extensions.manifests.live.foreign_fields import with_clear_claims
from extensions.manifests.objects import ObjectKey, check_label, check_subdomain
from extensions.manifests.phases import in_apply_order
from tests.support.bundles import RBAC, config_map, crd, manifest


def test_identity_ignores_the_version_and_not_the_group():
    key = ObjectKey.of(manifest(f"{RBAC}/v1", "Role", "reader", "ops"))
    assert key == ObjectKey.of(manifest(f"{RBAC}/v1beta1", "Role", "reader", "ops"))
    assert key != ObjectKey.of(manifest("example.com/v1", "Role", "reader", "ops"))
    assert str(key) == "Role ops/reader"
    assert str(ObjectKey.of(manifest("v1", "Namespace", "ops"))) == "Namespace ops"


@pytest.mark.parametrize("check", [check_label, check_subdomain])
@pytest.mark.parametrize("name", ["", "Ops", "ops\n", "-ops", "ops-", "o_ps", "öps", "a..b", "a/b", "a" * 254])
def test_an_invalid_name_is_refused(check, name):
    with pytest.raises(InputError, match=r"^The namespace .* is not a valid name"):
        check(name, "The namespace")


@pytest.mark.parametrize("name", ["a.b", "a" * 64])
def test_a_subdomain_may_be_dotted_or_long_and_a_label_may_not(name):
    check_subdomain(name, "The name")
    with pytest.raises(InputError):
        check_label(name, "The name")


@pytest.mark.parametrize(
    ("api_version", "kind", "plural", "namespaced"),
    [
        ("v1", "Endpoints", "endpoints", True),
        ("networking.k8s.io/v1", "NetworkPolicy", "networkpolicies", True),
        ("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", False),
        ("example.com/v1", "Gateway", "gateways", True),
        ("example.com/v1", "ClusterRole", "clusterroles", True),
    ],
)
def test_a_kind_is_looked_up_or_guessed(api_version, kind, plural, namespaced):
    assert Kinds.builtin().resource(manifest(api_version, kind, "x"))[2:] == (plural, namespaced)


def test_a_crd_adds_a_kind_to_a_copy_of_the_table():
    kinds = Kinds.builtin().with_crds([config_map(), crd("mice", kind="Mouse", scope="Cluster")])
    assert kinds.find("example.com", "Mouse") == Resource("example.com", "Mouse", "mice", False)
    assert Kinds.builtin().find("example.com", "Mouse") is None


def test_discovery_overrides_the_table_and_a_crd_does_not():
    served = Resource(RBAC, "Role", "others", False)
    assert Kinds.builtin().with_resources([served]).find(RBAC, "Role") == served
    assert Kinds.builtin().with_crds([crd("others", RBAC, "Role", "Cluster")]).find(RBAC, "Role").plural == "roles"


def test_objects_are_ordered_so_that_each_finds_what_it_needs():
    ordered = [
        manifest("v1", "Namespace", "x"),
        manifest("v1", "ServiceAccount", "x"),
        manifest("v1", "Secret", "x"),
        crd(),
        manifest(f"{RBAC}/v1", "Role", "x"),
        manifest(f"{RBAC}/v1", "ClusterRoleBinding", "x"),
        manifest("cert-manager.io/v1", "Certificate", "x"),
        manifest("apps/v1", "Deployment", "x"),
        manifest("apiregistration.k8s.io/v1", "APIService", "x"),
        manifest("example.com/v1", "Secret", "x"),
    ]
    assert in_apply_order(reversed(ordered)) == ordered


def test_the_pod_template_is_the_live_part_of_a_workload():
    template = {"spec": {"initContainers": [{"name": "a"}], "containers": [{"name": "b"}]}}
    cron_job = manifest("batch/v1", "CronJob", "x", spec={"jobTemplate": {"spec": {"template": template}}})
    pod = manifest("v1", "Pod", "x")
    assert pod_template(cron_job) is template
    assert pod_template(pod) is pod
    assert pod_template(manifest("apps/v1", "Deployment", "x", spec=None)) is None
    assert pod_template(manifest("example.com/v1", "Deployment", "x", spec={"template": template})) is None
    assert containers(template["spec"]) == [{"name": "a"}, {"name": "b"}]


def test_masking_hides_every_copy_of_a_secrets_values_and_keeps_the_original():
    secret = manifest("v1", "Secret", "x", data={"a": "hunter2"}, stringData={"b": "hunter2"})
    secret["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "hunter2"}
    assert "hunter2" not in str(masked(secret))
    assert masked(secret)["data"] == {"a": MASK}
    assert str(secret).count("hunter2") == 3
    assert masked(config_map()) == config_map()


@pytest.mark.parametrize(("asked", "kept"), [("ops/serving", None), ("none", "YWJj"), ("", "YWJj")])
def test_an_authority_is_left_to_an_injector_only_where_one_is_named(asked, kept):
    metadata = {"name": "a", "annotations": {"cert-manager.io/inject-ca-from": asked}}
    service = {"apiVersion": "apiregistration.k8s.io/v1", "kind": "APIService", "metadata": metadata}
    assert with_clear_claims(service | {"spec": {"caBundle": "YWJj"}})["spec"].get("caBundle") == kept
