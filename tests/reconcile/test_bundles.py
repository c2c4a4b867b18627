from base64 import b64decode
from datetime import timedelta

from django.utils import timezone

from extensions.actions.extensions import request_pass
from extensions.bundles import pki
from extensions.manifests.yaml import write_documents
from extensions.planning.grants import grant_for
from extensions.rbac.objects import namespace_object
from tests.support import until
from tests.support.bundles import RBAC, config_map, crd, csv, deployment, manifest, rule, workload
from tests.support.tls import handshake

ADMISSION = "admissionregistration.k8s.io/v1"
SECRET = "widgets-operator-service-cert"


def with_webhook(operator, version="1.0.0"):
    webhook = {
        "type": "ValidatingAdmissionWebhook",
        "generateName": f"check.{operator.group}",
        "deploymentName": "widgets-operator",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
        "rules": [{"apiGroups": [operator.group], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["*"]}],
    }
    return csv(version, webhookdefinitions=[webhook])


def served_and_trusted(operator):
    secret = {name: b64decode(value) for name, value in operator.get("Secret", SECRET)["data"].items()}
    webhook = operator.kube.get(ADMISSION, "ValidatingWebhookConfiguration", f"check.{operator.group}")["webhooks"][0]
    service = webhook["clientConfig"]["service"]
    return secret, b64decode(webhook["clientConfig"]["caBundle"]), f"{service['name']}.{service['namespace']}.svc"


def test_a_webhooks_certificate_works_is_kept_across_upgrades_and_is_stored_only_on_the_cluster(operator, tmp_path):
    operator.install(with_webhook(operator))
    issued, writes = served_and_trusted(operator), operator.writes()
    assert handshake(*issued, tmp_path).startswith("TLS")
    operator.run_pass()
    assert operator.writes() == writes

    operator.declare(with_webhook(operator, "1.1.0")).reach("Ready")
    assert served_and_trusted(operator) == issued
    stored = [item for revision in operator.extension.revisions.all() for item in revision.manifests]
    assert [item.get("data") for item in stored if item["kind"] == "Secret"] == [None, None]


def test_a_rotation_restarts_the_pods_and_makes_no_revision(operator, monkeypatch, tmp_path):
    def restart_mark():
        return operator.get("Deployment", "widgets-operator", "apps/v1")["spec"]["template"]["metadata"]["annotations"]

    with monkeypatch.context() as nearly_expired:
        nearly_expired.setattr(pki, "LIFETIME", timedelta(days=100))
        nearly_expired.setattr(pki, "RENEW_BEFORE", timedelta(days=1))
        operator.install(with_webhook(operator))
    old, mark = served_and_trusted(operator)[0], restart_mark()
    operator.run_pass()
    trusted_before_the_switch = served_and_trusted(operator)[1]
    assert restart_mark() == mark

    later = timezone.now() + timedelta(days=2)
    monkeypatch.setattr(timezone, "now", lambda: later)
    operator.reach("Ready")
    new, trusted, host = served_and_trusted(operator)
    assert new.keys() == old.keys()
    assert new["tls.crt"] != old["tls.crt"]
    assert restart_mark() != mark
    handshake(old, trusted, host, tmp_path)
    handshake(new, trusted_before_the_switch, host, tmp_path)
    assert operator.extension.revisions.count() == 1


def test_an_api_service_installs_with_its_one_binding_outside_the_targets(operator, kube):
    owned = {"name": "gauges", "group": f"metrics.{operator.group}", "version": "v1", "kind": "Gauge"}
    operator.declare(csv(apiservicedefinitions={"owned": [owned | {"deploymentName": "widgets-operator"}]})).grant()
    name = f"v1.{owned['group']}"
    service = until(lambda: operator.run_pass() and kube.get("apiregistration.k8s.io/v1", "APIService", name), name)
    assert service["spec"]["caBundle"]
    assert operator.extension.inventory.get(namespace="kube-system").kind == "RoleBinding"
    operator.remove()  # no pod serves it here, and an unavailable API would hold up deleting namespaces
    operator.await_removal()


def test_changing_the_watched_namespaces_adds_and_prunes_roles(operator, kube):
    def with_roles():
        roles = kube.list(f"{RBAC}/v1", "Role")
        return {
            role["metadata"]["namespace"] for role in roles if f"extension:{operator.name}" in role["metadata"]["name"]
        }

    a, b, c = (operator.add_namespace(f"{operator.name}-{suffix}") for suffix in "abc")
    multi = csv(modes=("OwnNamespace", "MultiNamespace"), rules=[rule("pods")])
    operator.install(multi, watch_namespaces=[a, b])
    assert with_roles() == {operator.namespace, a, b}
    operator.install(multi, watch_namespaces=[b, c])
    assert with_roles() == {operator.namespace, b, c}


def test_what_a_bundle_asks_of_the_cluster_is_named(operator):
    route = {"group": "route.openshift.io", "version": "v1", "kind": "Route"}
    pod = {"group": "", "version": "v1", "kind": "Pod"}
    extension = operator.declare(csv(minKubeVersion="v99.0.0-0", nativeAPIs=[route, pod])).run_pass()
    assert extension.reason == "ClusterUnsuitable"
    assert "needs Kubernetes v99.0.0-0" in extension.message
    assert "Route in route.openshift.io/v1" in extension.message
    assert "Pod" not in extension.message


def plain(*manifests):
    return {"release.yaml": write_documents(manifests).encode()}


def test_no_workload_starts_while_a_new_crd_is_not_served(operator):
    twins = crd(group=operator.group), crd("gadgets", operator.group)  # only one can have the kind Widget
    stuck = operator.offer(*twins, workload()).reach("RolloutStuck")
    assert "is already in use" in stuck.message
    assert not operator.live(workload())


def test_a_custom_resource_with_a_field_that_its_crd_lacks_is_refused(operator):
    strict = crd(group=operator.group)
    strict["spec"]["versions"][0]["schema"]["openAPIV3Schema"] = {"type": "object"}
    widget = manifest(f"{operator.group}/v1", "Widget", "first", colour="red")
    assert "colour" in operator.offer(strict, widget).reach("ApplyRejected").message
    assert not operator.live(widget)


def test_a_plain_bundle_installs_its_namespace_and_a_resource_of_its_own_crd(operator, kube):
    other = operator.add_namespace(f"{operator.name}-other")
    web = manifest("apps/v1", "Deployment", "web", spec=deployment("web", "default")["spec"])
    widget = manifest(f"{operator.group}/v1", "Widget", "first")
    operator.install(
        files=plain(namespace_object(other), widget, crd(group=operator.group), web, config_map(namespace=other))
    )
    assert operator.get("Widget", "first", f"{operator.group}/v1")
    assert kube.get("v1", "ConfigMap", "settings", other)
    writes = operator.writes()
    operator.run_pass()
    assert operator.writes() == writes

    operator.remove()
    operator.await_removal()
    assert "deletionTimestamp" not in kube.get("v1", "Namespace", other)["metadata"]


def test_a_plain_object_outside_the_targets_blocks_and_gets_no_grant(operator):
    extension = operator.declare(files=plain(config_map(namespace="kube-system"))).run_pass()
    assert extension.reason == "OutOfBounds"
    assert grant_for(extension) == []


def test_a_kind_that_was_left_out_comes_in_once_the_cluster_has_it(operator, kube):
    group = f"addon.{operator.group}"
    gadget = manifest(f"{group}/v1", "Gadget", "one")
    operator.install(files=plain(config_map(), gadget), config={"omitUnservedKinds": True})
    assert "gadgets" not in str(grant_for(operator.extension))
    kube.apply(crd("gadgets", group, "Gadget", scope="Cluster"))

    def replanned():
        request_pass(operator.administrator, operator.extension)
        return operator.run_pass().reason == "AwaitingApproval"

    until(replanned, "a revision with the gadget")
    operator.approve().grant()
    operator.reach("Ready")
    assert kube.get(f"{group}/v1", "Gadget", "one")


def test_an_api_service_is_no_excuse_for_other_bindings_in_kube_system(operator):
    role = {"apiGroup": RBAC, "kind": "Role", "name": "extension-apiserver-authentication-reader"}
    everyone = [{"kind": "Group", "name": "system:unauthenticated"}]
    binding = manifest(f"{RBAC}/v1", "RoleBinding", "open", "kube-system", roleRef=role, subjects=everyone)
    service = manifest("apiregistration.k8s.io/v1", "APIService", f"v1.{operator.group}", spec={})
    assert operator.declare(files=plain(service, binding)).run_pass().reason == "OutOfBounds"


def test_a_minimum_version_that_cannot_be_read_does_not_pass(operator):
    assert "not a version" in operator.declare(csv(minKubeVersion=">=1.99")).run_pass().message
