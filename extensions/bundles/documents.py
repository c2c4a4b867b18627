"""Turns files into well-typed objects that hold only what an applier may set, under current API versions."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from extensions.bundles import schemas
from extensions.bundles.model import Shipped
from extensions.bundles.schemas import RBAC
from extensions.errors import InputError
from extensions.manifests.objects import Manifest, group_of
from extensions.manifests.shapes import conform
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

_API_VERSION = re.compile(r"([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+")
_KEPT_METADATA = ("name", "namespace", "labels", "annotations", "finalizers")
_SERVER_METADATA = ("creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid")

# By kind, the apiVersion that is assumed where a manifest has none. A registry+v1 bundle may ship only these.
API_VERSIONS = {
    "ClusterRole": f"{RBAC}/v1",
    "ClusterRoleBinding": f"{RBAC}/v1",
    "ConfigMap": "v1",
    "ConsoleCLIDownload": "console.openshift.io/v1",
    "ConsoleLink": "console.openshift.io/v1",
    "ConsolePlugin": "console.openshift.io/v1",
    "ConsoleQuickStart": "console.openshift.io/v1",
    "ConsoleYAMLSample": "console.openshift.io/v1",
    "CustomResourceDefinition": "apiextensions.k8s.io/v1",
    "NetworkPolicy": "networking.k8s.io/v1",
    "PodDisruptionBudget": "policy/v1",
    "PodMonitor": "monitoring.coreos.com/v1",
    "PriorityClass": "scheduling.k8s.io/v1",
    "PrometheusRule": "monitoring.coreos.com/v1",
    "Role": f"{RBAC}/v1",
    "RoleBinding": f"{RBAC}/v1",
    "Secret": "v1",
    "Service": "v1",
    "ServiceAccount": "v1",
    "ServiceMonitor": "monitoring.coreos.com/v1",
    "VerticalPodAutoscaler": "autoscaling.k8s.io/v1",
}

# Versions that Kubernetes has removed, and whose objects read the same under the current one.
SUPERSEDED = frozenset({f"{RBAC}/v1beta1", "policy/v1beta1", "scheduling.k8s.io/v1beta1"})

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


def read_each(paths: Iterable[str], read: Callable[[str], Iterable[Shipped]], budget: Budget) -> list[Shipped]:
    """The objects of all these files, whose problems are raised together."""
    objects: list[Shipped] = []
    problems: list[str] = []
    for path in sorted(paths):
        try:
            objects += read(path)
        except InputError as error:
            problems += error.problems
            if budget.is_spent:
                break
    if problems:
        raise InputError(*problems)
    return objects


def read_objects(data: bytes, source: str, budget: Budget | None = None) -> list[Shipped]:
    """Each object in the file, with `List` kinds flattened. An object may still lack its apiVersion."""
    documents = read_documents(data, source, budget)
    places = [f"{source}, document {number + 1}" if len(documents) > 1 else source for number in range(len(documents))]
    return [item for document, place in zip(documents, places, strict=True) for item in objects_in(document, place)]


def cleaned(item: Shipped, warnings: list[str]) -> Shipped:
    """The object with its kind's fields checked, and without its status or what a server adds to its metadata."""
    manifest = conform(item.manifest, schemas.BY_KIND.get(item.group_kind, {}), item.place)
    manifest.pop("status", None)
    metadata = manifest["metadata"]
    manifest["metadata"] = {name: value for name, value in metadata.items() if name in _KEPT_METADATA}
    warnings.extend(
        f"{item.place}: metadata.{name} is left out; a bundle cannot set it."
        for name in metadata
        if name not in (*_KEPT_METADATA, *_SERVER_METADATA)
    )
    if item.group_kind == (RBAC, "ClusterRole") and "aggregationRule" in manifest:
        manifest.pop("rules", None)  # Kubernetes fills these in, and applying them would fight it
    return Shipped(item.source, manifest)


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


def holds_nul(value: Any) -> bool:
    if isinstance(value, str):
        return "\0" in value
    if isinstance(value, dict):
        return "\0" in "".join(value) or any(map(holds_nul, value.values()))
    return isinstance(value, list) and any(map(holds_nul, value))


def is_meant_as_manifest(data: bytes) -> bool:
    """For a file whose name does not tell."""
    try:
        return any(map(is_meant_as_object, read_documents(data, "")))
    except InputError:
        return False


def is_kustomization(document: dict[str, Any]) -> bool:
    return group_of(str(document.get("apiVersion"))) == "kustomize.config.k8s.io"


def is_meant_as_object(document: Any) -> bool:
    if isinstance(document, list):
        return any(isinstance(item, dict) and {"apiVersion", "kind"} <= item.keys() for item in document)
    if not isinstance(document, dict) or is_kustomization(document):
        return False
    return len(document.keys() & {"apiVersion", "kind", "metadata"}) > 1


def objects_in(document: Any, place: str) -> Iterator[Shipped]:
    if isinstance(document, dict) and str(document.get("kind")).endswith("List") and "items" in document:
        for index, item in enumerate(conform(document, schemas.LIST, place).get("items", [])):
            yield from objects_in(item, f"{place}, item {index + 1}")
        return
    manifest: Manifest = conform(document, schemas.OBJECT, place)
    if manifest.get("apiVersion") and not _API_VERSION.fullmatch(manifest["apiVersion"]):
        raise InputError(f"{place}: apiVersion must be a version or a group and a version, as in 'apps/v1'.")
    if holds_nul(manifest):
        raise InputError(f"{place}: a value holds a NUL character, which cannot be stored. Encode it as base64.")
    yield Shipped(place, manifest)


def _drop_empty_selector(budget: dict[str, Any]) -> None:
    """In v1beta1 an empty selector matches no pod. In v1 it matches all, and only an absent one matches none."""
    if not any(budget.get("selector", {}).values()):
        budget.pop("selector", None)
