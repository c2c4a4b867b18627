"""Registers a CSV's admission and conversion webhooks with the API server."""

from collections.abc import Iterator
from typing import Any

from extensions.bundles.model import Bundle, RenderOptions
from extensions.bundles.modes import Scope
from extensions.bundles.serving import ca_annotations, service_reference
from extensions.manifests.copies import copied
from extensions.manifests.identity import Manifest
from extensions.manifests.kinds import CRD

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


def conversions(bundle: Bundle) -> list[tuple[str, dict[str, Any]]]:
    """The name of each CRD that a webhook converts, with that webhook."""
    webhooks = [webhook for webhook in bundle.csv.webhooks if webhook["type"] == CONVERSION]
    return [(name, webhook) for webhook in webhooks for name in dict.fromkeys(webhook.get("conversionCRDs", []))]


def admission_webhooks(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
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


def converted_crds(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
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
