"""Which versions of its own APIs Kubernetes has removed, and which of those can be applied all the same."""

from typing import Any

from extensions.bundles.allowed import API_VERSIONS, SUPERSEDED
from extensions.bundles.documents import cleaned
from extensions.bundles.model import Shipped
from extensions.errors import InputError

# The first release that lacks each. A key with a kind is an exception within its version.
_REMOVED_IN = {
    "admissionregistration.k8s.io/v1beta1 MutatingWebhookConfiguration": "1.22",
    "admissionregistration.k8s.io/v1beta1 ValidatingWebhookConfiguration": "1.22",
    "apiextensions.k8s.io/v1beta1": "1.22",
    "apiregistration.k8s.io/v1beta1": "1.22",
    "apps/v1beta1": "1.16",
    "apps/v1beta2": "1.16",
    "autoscaling/v2beta1": "1.25",
    "autoscaling/v2beta2": "1.26",
    "batch/v1beta1": "1.25",
    "batch/v2alpha1": "1.21",
    "certificates.k8s.io/v1beta1 CertificateSigningRequest": "1.22",
    "coordination.k8s.io/v1beta1 Lease": "1.22",
    "discovery.k8s.io/v1beta1": "1.25",
    "events.k8s.io/v1beta1": "1.25",
    "extensions/v1beta1": "1.16",
    "extensions/v1beta1 Ingress": "1.22",
    "flowcontrol.apiserver.k8s.io/v1beta1": "1.26",
    "flowcontrol.apiserver.k8s.io/v1beta2": "1.29",
    "flowcontrol.apiserver.k8s.io/v1beta3": "1.32",
    "networking.k8s.io/v1beta1 Ingress": "1.22",
    "networking.k8s.io/v1beta1 IngressClass": "1.22",
    "node.k8s.io/v1beta1": "1.25",
    "policy/v1beta1": "1.25",
    "rbac.authorization.k8s.io/v1alpha1": "1.23",
    "scheduling.k8s.io/v1alpha1 PriorityClass": "1.23",
    "settings.k8s.io/v1alpha1": "1.20",
    "storage.k8s.io/v1beta1 CSIDriver": "1.22",
    "storage.k8s.io/v1beta1 CSINode": "1.22",
    "storage.k8s.io/v1beta1 CSIStorageCapacity": "1.27",
    "storage.k8s.io/v1beta1 StorageClass": "1.22",
    "storage.k8s.io/v1beta1 VolumeAttachment": "1.22",
}


def removed_in(item: Shipped) -> str | None:
    version = item.manifest["apiVersion"]
    return _REMOVED_IN.get(f"{version} {item.manifest['kind']}") or _REMOVED_IN.get(version)


def up_to_date(item: Shipped, warnings: list[str]) -> Shipped:
    """The cleaned object, under the current apiVersion where its own is missing or reads the same."""
    kind, given = item.manifest["kind"], item.manifest.get("apiVersion")
    usual = API_VERSIONS.get(kind)
    if not given and not usual:
        raise InputError(f"{item.place}: apiVersion is missing.")
    if usual and (not given or given in SUPERSEDED):
        cause = f"Kubernetes no longer serves {given}" if given else "apiVersion is missing"
        warnings.append(f"{item.place}: {cause}, so it is applied as {usual}.")
        item.manifest["apiVersion"] = usual
    item = cleaned(item, warnings)
    if (given, kind) == ("policy/v1beta1", "PodDisruptionBudget"):
        _drop_empty_selector(item.manifest.get("spec", {}))
    return item


def _drop_empty_selector(budget: dict[str, Any]) -> None:
    """In v1beta1 an empty selector matches no pod. In v1 it matches all, and only an absent one matches none."""
    if not any(budget.get("selector", {}).values()):
        budget.pop("selector", None)
