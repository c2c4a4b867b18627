import pytest

from extensions.bundles.certificates import CERTIFICATE_FOR, INJECT_CA_FROM
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from tests.support.bundles import ACCOUNT, api_service, bundle_files, crd, csv, deployment, manifest, owned, webhook

SERVICE = "widgets-operator-service"
SECRET = f"{SERVICE}-cert"
CERTS = "/tmp/k8s-webhook-server/serving-certs"
CONVERSION = webhook("ConversionWebhook", "convert.example.com", conversionCRDs=["widgets.example.com"])
INJECTED = ("ValidatingWebhookConfiguration", "MutatingWebhookConfiguration", "CustomResourceDefinition", "APIService")


def operator(*webhooks, apis=(), modes=("AllNamespaces",), **spec):
    spec = {"customresourcedefinitions": owned(), "apiservicedefinitions": {"owned": list(apis)}} | spec
    return csv(modes=modes, webhookdefinitions=list(webhooks), **spec)


def rendered(*manifests, watch=(), crds=None, **config):
    return render(load_bundle(bundle_files(*manifests, crds=crds)), RenderOptions("widgets", "ops", watch, config))


def of_kind(result, kind):
    return [item for item in result.objects if item["kind"] == kind]


def only(result, kind):
    [item] = of_kind(result, kind)
    return item


EVERYTHING = operator(
    webhook(), webhook("MutatingAdmissionWebhook", "set.example.com"), CONVERSION, apis=[api_service()]
)


def test_a_webhook_is_reached_through_its_service_and_sees_only_watched_namespaces():
    result = rendered(operator(webhook(), modes=["SingleNamespace"]), watch=("team",))
    [hook] = only(result, "ValidatingWebhookConfiguration")["webhooks"]
    assert hook["clientConfig"] == {"service": {"name": SERVICE, "namespace": "ops", "port": 443, "path": "/hook"}}
    assert hook["namespaceSelector"]["matchExpressions"][0]["values"] == ["team"]
    assert only(result, "Service")["spec"] == {
        "selector": {"app": "widgets-operator"},
        "ports": [{"name": "443", "port": 443, "targetPort": 9443}],
    }
    assert not [item for item in result.objects if item["metadata"].get("namespace") == "kube-system"]


@pytest.mark.parametrize(
    ("provider", "annotations", "kinds"),
    [
        ("leastwise", {INJECT_CA_FROM: f"ops/{SECRET}"}, {"Secret"}),
        ("cert-manager", {"cert-manager.io/inject-ca-from": f"ops/{SECRET}"}, {"Issuer", "Certificate"}),
        ("openshift-service-ca", {"service.beta.openshift.io/inject-cabundle": "true"}, set()),
    ],
)
def test_each_provider_is_asked_for_the_certificate_in_its_own_way(provider, annotations, kinds):
    result = rendered(EVERYTHING, manifest("v1", "Secret", SECRET), certificateProvider=provider)
    assert [only(result, kind)["metadata"]["annotations"] for kind in INJECTED] == [annotations] * 4
    assert {item["kind"] for item in result.objects} & {"Secret", "Issuer", "Certificate"} == kinds
    assert list(only(result, "Service")["metadata"].get("annotations", {}).values()) == ([] if kinds else [SECRET])


def test_an_empty_placeholder_replaces_a_shipped_certificate():
    secret = only(rendered(EVERYTHING, manifest("v1", "Secret", SECRET, data={"tls.key": "b2xk"})), "Secret")
    assert (secret["type"], secret["metadata"]["annotations"]) == ("kubernetes.io/tls", {CERTIFICATE_FOR: SERVICE})
    assert "data" not in secret


def test_a_declared_conversion_replaces_the_shipped_one_and_keeps_annotations():
    shipped = crd()
    shipped["metadata"]["annotations"] = {"cert-manager.io/inject-ca-from": "old/old"}
    shipped["spec"]["conversion"] = {"strategy": "Webhook", "webhook": {"clientConfig": {"url": "https://old"}}}
    result = rendered(operator(CONVERSION), crds=[shipped])
    converted = only(result, "CustomResourceDefinition")
    assert set(converted["metadata"]["annotations"]) == {"cert-manager.io/inject-ca-from", INJECT_CA_FROM}
    assert list(converted["spec"]["conversion"]["webhook"]["clientConfig"]) == ["service"]
    assert result.warnings == []


def test_a_shipped_service_keeps_its_content_and_gains_the_ports_it_lacks():
    spec = {"selector": {"own": "label"}, "ports": [{"port": 443, "targetPort": 8443}]}
    assert only(rendered(EVERYTHING, manifest("v1", "Service", SERVICE, spec=spec)), "Service")["spec"] == {
        "selector": {"own": "label"},
        "ports": [{"name": "443", "port": 443, "targetPort": 8443}, {"name": "6443", "port": 6443, "targetPort": 6443}],
    }


def test_a_volume_at_the_certificate_path_is_replaced_for_init_containers_too():
    entry = deployment(
        containers=[{"name": "manager", "volumeMounts": [{"name": "old", "mountPath": f"{CERTS}/"}]}],
        initContainers=[{"name": "keystore", "volumeMounts": [{"name": "old", "mountPath": "/certs"}]}],
        volumes=[{"name": "old", "secret": {"secretName": "absent"}}, {"name": "data", "emptyDir": {}}],
    )
    pod = only(rendered(operator(webhook(), deployments=[entry])), "Deployment")["spec"]["template"]["spec"]
    assert [volume["name"] for volume in pod["volumes"]] == ["data", "webhook-cert", "apiservice-cert"]
    assert pod["volumes"][1]["secret"]["secretName"] == SECRET
    assert [mount["name"] for mount in pod["containers"][0]["volumeMounts"]] == ["webhook-cert", "apiservice-cert"]
    assert pod["initContainers"][0]["volumeMounts"] == [{"name": "webhook-cert", "mountPath": "/certs"}]


def test_an_api_server_is_registered_and_may_delegate_authentication():
    result = rendered(operator(apis=[api_service(), api_service(name="dials", kind="Dial")]))
    assert only(result, "APIService")["spec"]["service"] == {"name": SERVICE, "namespace": "ops", "port": 6443}
    bound = {item["roleRef"]["name"]: item["metadata"] for item in result.objects if "roleRef" in item}
    assert bound["system:auth-delegator"] == {"name": f"extension:widgets:{ACCOUNT}:auth-delegator"}
    assert bound["extension-apiserver-authentication-reader"]["namespace"] == "kube-system"
    assert "dials-v1-edit" in [role["metadata"]["name"] for role in of_kind(result, "ClusterRole")]


REFUSED = {
    "type must be": operator(webhook("Other")),
    "sideEffects is missing": operator(webhook(sideEffects=None)),
    "conversionCRDs is missing": operator(webhook("ConversionWebhook")),
    "must be a domain name": operator(webhook(name="check.example.com-")),
    "more than one webhook is named": operator(webhook(), webhook("MutatingAdmissionWebhook")),
    "may not intercept the API group": operator(webhook(rules=[{"apiGroups": ["*"]}])),
    "may not intercept 'MutatingWebhook": operator(
        webhook(rules=[{"apiGroups": ["admissionregistration.k8s.io"], "resources": ["MutatingWebhookConfiguration"]}])
    ),
    "the only supported mode": operator(CONVERSION, modes=["AllNamespaces", "OwnNamespace"]),
    "which the CSV does not own": operator(CONVERSION, customresourcedefinitions={}),
    "more than one webhook converts": operator(CONVERSION, CONVERSION | {"generateName": "again"}),
    "webhook .* which the CSV does not have": operator(webhook(deploymentName="other")),
    "APIService .* which the CSV does not have": operator(apis=[api_service(deploymentName="other")]),
    "more than one Deployment or port": operator(apis=[api_service(), api_service(containerPort=1)]),
    "not a valid port": operator(webhook(targetPort=70000)),
    "more than one target": operator(webhook(), webhook(name="other.example.com", targetPort=1)),
    "would share the certificate": operator(
        webhook(deploymentName="a.b"),
        apis=[api_service(deploymentName="a-b")],
        deployments=[deployment("a.b"), deployment("a-b")],
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_webhook_or_api_service_is_refused(cause):
    with pytest.raises(InputError, match=f"^manifests/csv.yaml.*{cause}"):
        rendered(REFUSED[cause])


def test_a_crd_that_keeps_unknown_fields_cannot_be_converted():
    with pytest.raises(InputError, match="preserveUnknownFields must be false"):
        rendered(operator(CONVERSION), crds=[crd() | {"spec": crd()["spec"] | {"preserveUnknownFields": True}}])
