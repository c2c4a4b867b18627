from copy import deepcopy

import pytest

from extensions.bundles.registry_v1.generators import role_name
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from extensions.manifests.objects import ObjectKey
from tests.support.bundles import ACCOUNT, RBAC, bundle_files, config_map, crd, csv, deployment, manifest, owned, rule

ROLE = f"extension:widgets:{ACCOUNT}"


def rendered(*manifests, watch=(), name="widgets", namespace="ops", crds=None):
    return render(load_bundle(bundle_files(*manifests, crds=crds)), RenderOptions(name, namespace, watch))


def of_kind(result, kind):
    return [item for item in result.objects if item["kind"] == kind]


def keys(result):
    return [str(ObjectKey.of(item)) for item in result.objects]


def binding(kind, role_kind, role):
    return manifest(f"{RBAC}/v1", kind, "a", roleRef={"kind": role_kind, "name": role})


def test_a_bundle_renders_in_apply_order():
    assert keys(rendered()) == [
        f"ServiceAccount ops/{ACCOUNT}",
        "CustomResourceDefinition widgets.example.com",
        f"ClusterRole {ROLE}",
        f"Role ops/{ROLE}",
        f"ClusterRoleBinding {ROLE}",
        f"RoleBinding ops/{ROLE}",
        "Deployment ops/widgets-operator",
    ]


def test_watching_everything_makes_permissions_cluster_wide_and_adds_reading_namespaces():
    result = rendered(csv(cluster_rules=[]))
    assert (result.install_mode, result.watch_namespaces) == ("AllNamespaces", ())
    assert of_kind(result, "ClusterRole")[0]["rules"] == [rule("configmaps"), rule("namespaces")]


@pytest.mark.parametrize(
    ("mode", "watch", "watched"),
    [
        ("OwnNamespace", (), ("ops",)),
        ("OwnNamespace", ("ops", "ops"), ("ops",)),
        ("SingleNamespace", ("team",), ("team",)),
        ("MultiNamespace", ("b", "a"), ("a", "b")),
    ],
)
def test_permissions_hold_at_home_and_where_the_operator_watches(mode, watch, watched):
    result = rendered(csv(modes=[mode]), watch=watch)
    assert (result.install_mode, result.watch_namespaces) == (mode, watched)
    roles = {role["metadata"]["namespace"]: role["rules"] for role in of_kind(result, "Role")}
    assert roles == {namespace: [rule("configmaps")] for namespace in ("ops", *watched)}
    assert [item["subjects"][0]["namespace"] for item in of_kind(result, "RoleBinding")] == ["ops"] * len(roles)
    assert of_kind(result, "ClusterRole")[0]["rules"] == [rule("widgets", group="example.com")]


@pytest.mark.parametrize(
    ("mode", "watch", "cause"),
    [
        ("SingleNamespace", (), "needs a watch namespace"),
        ("SingleNamespace", ("ops",), "needs OwnNamespace mode"),
        ("AllNamespaces", ("team",), "needs SingleNamespace mode"),
        ("MultiNamespace", ("ops", "team"), "needs OwnNamespace mode"),
    ],
)
def test_an_unsupported_mode_is_refused_with_the_choices(mode, watch, cause):
    with pytest.raises(InputError, match=f"{cause}. It supports: {mode}"):
        rendered(csv(modes=[mode]), watch=watch)


def test_a_url_rule_stays_out_of_namespaced_roles():
    url = {"nonResourceURLs": ["/metrics"], "verbs": ["get"]}
    result = rendered(csv(rules=[url, rule("pods")]))
    assert of_kind(result, "Role")[0]["rules"] == [rule("pods")]
    assert url in of_kind(result, "ClusterRole")[0]["rules"]


def test_names_do_not_change_with_the_version_or_the_rules():
    assert keys(rendered(csv("1.0.0"))) == keys(rendered(csv("2.0.0", rules=[rule("secrets")])))


def test_role_names_never_collide_and_never_take_a_reserved_prefix():
    pairs = [("a-b", "c"), ("a", "b-c"), ("leastwise", "a"), ("system", "a"), ("a", "b" * 252), ("a", "b" * 253)]
    names = {role_name(*pair) for pair in pairs}
    assert len(names) == len(pairs)
    assert all(len(name) <= 253 and not name.startswith(("leastwise:", "system:")) for name in names)


def test_the_default_account_is_bound_and_not_created():
    result = rendered(csv(account=""))
    assert of_kind(result, "ServiceAccount") == []
    assert of_kind(result, "RoleBinding")[0]["subjects"][0]["name"] == "default"


def test_an_account_that_is_shipped_and_generated_is_the_shipped_one():
    account = manifest("v1", "ServiceAccount", ACCOUNT, "ops", imagePullSecrets=[{"name": "pull"}])
    assert of_kind(rendered(account), "ServiceAccount") == [account]


def test_namespaced_objects_land_in_the_install_namespace_and_others_in_none():
    result = rendered(config_map("a"), config_map("b", "other"), manifest(f"{RBAC}/v1", "ClusterRole", "c", "other"))
    assert {"ConfigMap ops/a", "ConfigMap ops/b", "ClusterRole c"} <= set(keys(result))


def test_pods_carry_the_csvs_annotations_and_the_watched_namespaces():
    entry = deployment() | {"label": {"tier": "control"}}
    entry["spec"]["template"]["metadata"]["annotations"] = {"both": "pod", "own": "pod"}
    operator = csv(deployments=[entry])
    operator["metadata"]["annotations"] = {"both": "csv", "olm.targetNamespaces": "stale"}
    [result] = of_kind(rendered(operator, watch=("team",)), "Deployment")
    assert result["metadata"]["labels"] == {"tier": "control"}
    assert result["spec"]["revisionHistoryLimit"] == 1
    assert result["spec"]["template"]["metadata"]["annotations"] == {
        "both": "csv",
        "own": "pod",
        "olm.operatorNamespace": "ops",
        "olm.targetNamespaces": "team",
    }


def test_owned_apis_join_the_built_in_roles_unless_that_is_turned_off():
    bundle = load_bundle(bundle_files(csv(customresourcedefinitions=owned())))
    roles = {
        role["metadata"]["name"].removeprefix("widgets.example.com-v1-"): (*role["metadata"]["labels"], *role["rules"])
        for role in of_kind(render(bundle, RenderOptions("widgets", "ops")), "ClusterRole")
        if role["metadata"]["name"] != ROLE
    }
    to = f"{RBAC}/aggregate-to-"
    definition = rule("customresourcedefinitions", ["get"], "apiextensions.k8s.io")
    assert roles == {
        "admin": (f"{to}admin", rule("widgets", ["*"], "example.com")),
        "edit": (f"{to}edit", rule("widgets", ["create", "update", "patch", "delete"], "example.com")),
        "view": (f"{to}view", rule("widgets", group="example.com")),
        "crdview": (f"{to}view", definition | {"resourceNames": ["widgets.example.com"]}),
    }
    assert keys(render(bundle, RenderOptions("widgets", "ops", config={"aggregatedRoles": False}))) == keys(rendered())


REFUSED = {
    "more than one Deployment is named": csv(deployments=[deployment(), deployment()]),
    "'Bad' is not a valid name for a Deployment": csv(deployments=[deployment("Bad")]),
    "'a:b' is not a valid name for a ServiceAccount": csv(account="a:b"),
    "gadgets.example.com, which is not in": csv(customresourcedefinitions=owned("gadgets")),
    "marks no mode as supported": csv(modes=[]),
    "reserved for grants": manifest(f"{RBAC}/v1", "ClusterRole", "leastwise:widgets:installer"),
    "belong to grants": binding("RoleBinding", "ClusterRole", "leastwise:widgets:installer"),
    "roleRef.kind must be ClusterRole": binding("ClusterRoleBinding", "Role", "a"),
    "'a/b' is not a valid name": manifest(f"{RBAC}/v1", "Role", "a/b"),
    "'Bad' is not a valid name:": config_map("Bad"),
    "may not ship this kind": manifest("v1", "Namespace", "a"),
    "each holds the CustomResourceDefinition": crd(),
    "gadgets.example.com uses apiextensions.k8s.io/v1beta1": crd("gadgets")
    | {"apiVersion": "apiextensions.k8s.io/v1beta1"},
    "the name must be spec.names.plural": crd() | {"metadata": {"name": "other"}},
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bundle_that_cannot_be_installed_is_refused(cause):
    with pytest.raises(InputError, match=f"^manifests/.*{cause}"):
        rendered(REFUSED[cause])


def test_all_problems_come_back_together():
    with pytest.raises(InputError) as caught:
        rendered(csv(account="a:b"), config_map("Bad"), name="Bad", namespace="Bad", watch=("Also bad",))
    assert len(caught.value.problems) == 5


WARNED = {
    "takes the place of the one in": [config_map(), config_map(namespace="other")],
    "asks for OperatorConditions": [csv(rules=[rule("operatorconditions", group="operators.coreos.com")])],
    "which the bundle does not create": [csv(deployments=[deployment(account="other")])],
    "conversion webhook": [crd("a") | {"spec": crd("a")["spec"] | {"conversion": {"strategy": "Webhook"}}}],
    "the Role reader, which the bundle does not ship": [
        binding("RoleBinding", "Role", "reader"),
        manifest(f"{RBAC}/v1", "ClusterRole", "reader"),
    ],
    "ServiceAccount fixed/a, which is outside": [
        binding("ClusterRoleBinding", "ClusterRole", "reader")
        | {"subjects": [{"kind": "ServiceAccount", "name": "a", "namespace": name} for name in ("ops", "fixed")]},
        manifest(f"{RBAC}/v1", "ClusterRole", "reader"),
    ],
    "apiVersion is missing": [manifest(None, "Secret", "a")],
}


@pytest.mark.parametrize("cause", WARNED)
def test_an_oddity_renders_with_a_warning(cause):
    [warning] = rendered(*WARNED[cause]).warnings
    assert cause in warning


def empty_out(value):
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            empty_out(item)
        value.clear()


def test_the_result_shares_nothing_with_the_input_or_a_later_result():
    bundle = load_bundle(bundle_files(config_map()))
    config = {"deploymentConfig": {"env": [{"name": "A", "value": "1"}], "annotations": {"a": "b"}}}
    options = RenderOptions("widgets", "ops", config=config)
    inputs = deepcopy((bundle, config))
    first = render(bundle, options)
    expected = deepcopy(first)
    empty_out(first.objects)
    assert (bundle, config) == inputs
    assert render(bundle, options) == expected
