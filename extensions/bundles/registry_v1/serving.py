"""Webhooks, and what a Deployment needs to serve them or an API: a Service, a certificate, and volumes that hold it."""

import posixpath
from collections.abc import Iterator
from typing import Any

from extensions.bundles.certificates import CERTIFICATE_FOR, INJECT_CA_FROM
from extensions.bundles.model import RenderOptions, WatchScope
from extensions.bundles.registry_v1.csv import ClusterServiceVersion, OperatorBundle
from extensions.manifests.kinds import CRD
from extensions.manifests.objects import MAX_LABEL_LENGTH, Manifest
from extensions.manifests.values import copied

LEASTWISE = "leastwise"
CERT_MANAGER = "cert-manager"
OPENSHIFT = "openshift-service-ca"

DEFAULT_PORT = 443

Fields = dict[str, Any]

# By volume name: where operators look for their certificate, and the stem of the two files there.
_VOLUMES = {
    "webhook-cert": ("/tmp/k8s-webhook-server/serving-certs", "tls"),  # noqa: S108 - a path in the pod
    "apiservice-cert": ("/apiserver.local.config/certificates", "apiserver"),
}
_VOLUME_AT = {path: name for name, (path, _) in _VOLUMES.items()}

ADMISSION_GROUP = "admissionregistration.k8s.io"
CONVERSION = "ConversionWebhook"
MUTATING = "MutatingAdmissionWebhook"
ADMISSION_KINDS = {
    "ValidatingAdmissionWebhook": "ValidatingWebhookConfiguration",
    MUTATING: "MutatingWebhookConfiguration",
}

_COPIED = (
    "admissionReviewVersions",
    "failurePolicy",
    "matchPolicy",
    "objectSelector",
    "rules",
    "sideEffects",
    "timeoutSeconds",
)


def service_name(deployment: str) -> str:
    return _join(deployment.replace(".", "-"), "service")


def certificate_name(deployment: str) -> str:
    return _join(service_name(deployment), "cert")


def service_reference(endpoint: Fields, options: RenderOptions) -> Fields:
    """How the API server reaches a webhook or an APIService of the CSV."""
    return {"name": service_name(endpoint["deploymentName"]), "namespace": options.namespace, "port": _port(endpoint)}


def ca_annotations(deployment: str, options: RenderOptions) -> dict[str, str]:
    """Asks the provider to fill in an object's caBundle."""
    if _provider(options) == OPENSHIFT:
        return {"service.beta.openshift.io/inject-cabundle": "true"}
    key = "cert-manager.io/inject-ca-from" if _provider(options) == CERT_MANAGER else INJECT_CA_FROM
    return {key: f"{options.namespace}/{certificate_name(deployment)}"}


def ports_of(csv: ClusterServiceVersion, deployment: str) -> list[tuple[int, int | str]]:
    """Each port that the Deployment serves and its target, once."""
    endpoints = [endpoint for endpoint in csv.endpoints if endpoint["deploymentName"] == deployment]
    ports = {(_port(endpoint), endpoint.get("targetPort") or _port(endpoint)) for endpoint in endpoints}
    return sorted(ports, key=lambda pair: (pair[0], str(pair[1])))


def services(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    """A shipped Service of the same name keeps its content, and gains what it lacks."""
    shipped = {item.name: item.manifest for item in bundle.shipped if item.group_kind == ("", "Service")}
    for entry in bundle.csv.serving_deployments:
        name = service_name(entry["name"])
        service = copied(shipped.get(name)) or {"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}}
        service["metadata"]["namespace"] = options.namespace
        spec = service.setdefault("spec", {})
        spec["selector"] = spec.get("selector") or _pod_labels(entry["spec"])
        _add_ports(spec.setdefault("ports", []), ports_of(bundle.csv, entry["name"]))
        if _provider(options) == OPENSHIFT:
            annotations = service["metadata"].setdefault("annotations", {})
            annotations["service.beta.openshift.io/serving-cert-secret-name"] = certificate_name(entry["name"])
        yield service


def certificates(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    for entry in bundle.csv.serving_deployments:
        service, name = service_name(entry["name"]), certificate_name(entry["name"])
        if _provider(options) == LEASTWISE:
            metadata = {"name": name, "namespace": options.namespace, "annotations": {CERTIFICATE_FOR: service}}
            yield {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "type": "kubernetes.io/tls"}
        elif _provider(options) == CERT_MANAGER:
            yield from _cert_manager_objects(name, service, options.namespace)


def mount_certificate(pod: Fields, deployment: str) -> None:
    """Gives every container the certificate at both usual paths, in place of whatever the CSV mounts there."""
    displaced: dict[str, str] = {}
    for container in pod["containers"]:
        kept = []
        for mount in container.get("volumeMounts", []):
            if successor := _VOLUME_AT.get(posixpath.normpath(mount.get("mountPath", ""))):
                displaced[mount["name"]] = successor
            else:
                kept.append(mount)
        container["volumeMounts"] = kept + [{"name": name, "mountPath": path} for path, name in _VOLUME_AT.items()]
    volumes = [volume for volume in pod.get("volumes", []) if volume["name"] not in _VOLUMES]
    # Nothing will create the Secret of a displaced volume, so its other mounts move to the new one.
    moved = {
        volume["name"]: displaced[volume["name"]]
        for volume in volumes
        if volume["name"] in displaced and "secret" in volume
    }
    mounted = set()
    for container in (*pod["containers"], *pod.get("initContainers", [])):
        for mount in container.get("volumeMounts", []):
            mount["name"] = moved.get(mount["name"], mount["name"])
            mounted.add(mount["name"])
    pod["volumes"] = [volume for volume in volumes if volume["name"] in mounted or volume["name"] not in displaced]
    pod["volumes"] += [_volume(name, stem, certificate_name(deployment)) for name, (_, stem) in _VOLUMES.items()]


def conversions(bundle: OperatorBundle) -> list[tuple[str, dict[str, Any]]]:
    """The name of each CRD that a webhook converts, with that webhook."""
    webhooks = [webhook for webhook in bundle.csv.webhooks if webhook["type"] == CONVERSION]
    return [(name, webhook) for webhook in webhooks for name in dict.fromkeys(webhook.get("conversionCRDs", []))]


def admission_webhooks(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    for entry in copied(bundle.csv.webhooks):
        if entry["type"] == CONVERSION:
            continue
        name = entry["generateName"]
        stated = (*_COPIED, "reinvocationPolicy") if entry["type"] == MUTATING else _COPIED
        webhook = {"name": name, "clientConfig": _client_config(entry, options)}
        webhook |= {field: entry[field] for field in stated if entry.get(field)}
        if scope.watched:
            watched = {"key": "kubernetes.io/metadata.name", "operator": "In", "values": list(scope.watched)}
            webhook["namespaceSelector"] = {"matchExpressions": [watched]}
        yield {
            "apiVersion": f"{ADMISSION_GROUP}/v1",
            "kind": ADMISSION_KINDS[entry["type"]],
            "metadata": {"name": name, "annotations": ca_annotations(entry["deploymentName"], options)},
            "webhooks": [webhook],
        }


def converted_crds(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    shipped = {item.name: item.manifest for item in bundle.shipped if item.group_kind == CRD}
    for name, entry in conversions(bundle):
        crd = copied(shipped[name])
        crd["metadata"].pop("namespace", None)
        crd["metadata"].setdefault("annotations", {}).update(ca_annotations(entry["deploymentName"], options))
        client = _client_config(entry, options)
        client["service"].setdefault("path", "/")
        webhook = {"clientConfig": client, "conversionReviewVersions": list(entry["admissionReviewVersions"])}
        crd["spec"]["conversion"] = {"strategy": "Webhook", "webhook": webhook}
        yield crd


def _client_config(entry: dict[str, Any], options: RenderOptions) -> dict[str, Any]:
    path = {"path": entry["webhookPath"]} if entry.get("webhookPath") else {}
    return {"service": service_reference(entry, options) | path}


def _volume(name: str, stem: str, secret: str) -> Fields:
    items = [{"key": f"tls.{suffix}", "path": f"{stem}.{suffix}"} for suffix in ("crt", "key")]
    return {"name": name, "secret": {"secretName": secret, "items": items}}


def _pod_labels(deployment_spec: Fields) -> dict[str, str]:
    """A Service cannot select by expressions, so the pod's own labels stand in for them."""
    own = deployment_spec["template"].get("metadata", {}).get("labels", {})
    return dict(deployment_spec["selector"].get("matchLabels") or own)


def _add_ports(ports: list[Fields], needed: list[tuple[int, int | str]]) -> None:
    present = {port.get("port") for port in ports if (port.get("protocol") or "TCP") == "TCP"}
    ports += [{"port": number, "targetPort": target} for number, target in needed if number not in present]
    if present and len(ports) == 1:
        return
    for port in ports:  # where there are several, each needs a name of its own
        if not port.get("name"):
            name = str(port.get("port"))
            taken = any(other.get("name") == name for other in ports)
            port["name"] = f"{name}-{(port.get('protocol') or 'TCP').lower()}" if taken else name


def _cert_manager_objects(name: str, service: str, namespace: str) -> Iterator[Manifest]:
    issuer, host = _join(name, "selfsigned-issuer"), f"{service}.{namespace}"
    certificate = {
        "secretName": name,
        "dnsNames": [host, f"{host}.svc", f"{host}.svc.cluster.local"],
        "commonName": host[:64].rstrip("-."),  # the most that X.509 allows; clients check dnsNames
        "usages": ["server auth"],
        "duration": "17520h0m0s",
        "renewBefore": "24h0m0s",
        "issuerRef": {"name": issuer},
    }
    for kind, object_name, spec in (("Issuer", issuer, {"selfSigned": {}}), ("Certificate", name, certificate)):
        metadata = {"name": object_name, "namespace": namespace}
        yield {"apiVersion": "cert-manager.io/v1", "kind": kind, "metadata": metadata, "spec": spec}


def _provider(options: RenderOptions) -> str:
    return str(options.config.get("certificateProvider", LEASTWISE))


def _port(endpoint: Fields) -> int:
    return int(endpoint.get("containerPort") or DEFAULT_PORT)


def _join(base: str, suffix: str) -> str:
    return f"{base[: MAX_LABEL_LENGTH - len(suffix) - 1]}-{suffix}"
