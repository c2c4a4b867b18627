"""Finds what makes a bundle impossible to install."""

from collections.abc import Iterator

from extensions.bundles.advisories import ADVISORIES
from extensions.bundles.allowed import API_VERSIONS
from extensions.bundles.api_versions import removed_in
from extensions.bundles.fields import RBAC
from extensions.bundles.model import PLAIN, REGISTRY_V1, Bundle
from extensions.bundles.serving_validators import SERVING_VALIDATORS, Check, repeated
from extensions.manifests.kinds import CRD
from extensions.manifests.names import is_label, is_subdomain

__all__ = ["ADVISORIES", "RESERVED_PREFIX", "VALIDATORS"]

RESERVED_PREFIX = "leastwise:"  # the names in a grant

_NAME_RULE = "use lowercase letters, digits, '-' and '.', and start and end with a letter or a digit"


def deployment_names_are_unique(bundle: Bundle) -> Iterator[str]:
    for name in repeated(deployment["name"] for deployment in bundle.csv.deployments):
        yield f"{bundle.csv.source}: more than one Deployment is named {name!r}."


def generated_names_are_valid(bundle: Bundle) -> Iterator[str]:
    named = [("Deployment", deployment["name"]) for deployment in bundle.csv.deployments]
    named += [("ServiceAccount", account) for account in bundle.csv.accounts]
    for kind, name in named:
        if not is_subdomain(name):
            yield f"{bundle.csv.source}: {name!r} is not a valid name for a {kind}: {_NAME_RULE}."


def shipped_names_are_valid(bundle: Bundle) -> Iterator[str]:
    for item in bundle.shipped:
        if item.name.startswith(RESERVED_PREFIX):
            yield f"{item.place}: names that start with {RESERVED_PREFIX!r} are reserved for grants."
        elif item.group_kind[0] != RBAC and not is_subdomain(item.name):
            yield f"{item.source}: {item.name!r} is not a valid name: {_NAME_RULE}."
        elif not _is_path_segment(item.name):
            yield f"{item.source}: {item.name!r} is not a valid name: it must be printable, with no '/' or '%'."


def shipped_kinds_are_allowed(bundle: Bundle) -> Iterator[str]:
    for item in bundle.shipped:
        if bundle.format == REGISTRY_V1 and item.manifest["kind"] not in API_VERSIONS:
            yield f"{item.place}: a registry+v1 bundle may not ship this kind."


def shipped_namespaces_are_valid(bundle: Bundle) -> Iterator[str]:
    for item in bundle.shipped:
        namespace = item.manifest["metadata"].get("namespace")
        if bundle.format == PLAIN and namespace and not is_label(namespace):
            yield f"{item.place}: {namespace!r} is not a valid name for a namespace."


def apis_are_still_served(bundle: Bundle) -> Iterator[str]:
    for item in bundle.shipped:
        if release := removed_in(item):
            version = item.manifest["apiVersion"]
            yield f"{item.place} uses {version}, which Kubernetes removed in {release}. Choose a newer release."


def bindings_refer_to_roles(bundle: Bundle) -> Iterator[str]:
    allowed = {(RBAC, "RoleBinding"): ("Role", "ClusterRole"), (RBAC, "ClusterRoleBinding"): ("ClusterRole",)}
    for item in bundle.shipped:
        if not (kinds := allowed.get(item.group_kind)):
            continue
        role = item.manifest["roleRef"]
        if role["kind"] not in kinds:
            yield f"{item.place}: roleRef.kind must be {' or '.join(kinds)}."
        if role["name"].startswith(RESERVED_PREFIX):
            yield f"{item.place}: roles that start with {RESERVED_PREFIX!r} belong to grants and may not be bound."


def crd_names_are_unique(bundle: Bundle) -> Iterator[str]:
    crds = [item for item in bundle.shipped if item.group_kind == CRD]
    for name in repeated(crd.name for crd in crds):
        sources = " and ".join(crd.source for crd in crds if crd.name == name)
        yield f"{sources}: each holds the CustomResourceDefinition {name}."


def crds_can_be_served(bundle: Bundle) -> Iterator[str]:
    for crd in (item for item in bundle.shipped if item.group_kind == CRD):
        spec, version = crd.manifest["spec"], crd.manifest["apiVersion"]
        if version != API_VERSIONS["CustomResourceDefinition"] and not removed_in(crd):
            yield f"{crd.place} uses {version}, but Kubernetes serves only v1."
        if crd.name != f"{spec['names']['plural']}.{spec['group']}":
            yield f"{crd.place}: the name must be spec.names.plural, a dot and spec.group."


def owned_crds_are_shipped(bundle: Bundle) -> Iterator[str]:
    shipped = {item.name for item in bundle.shipped if item.group_kind == CRD}
    for name in sorted({crd["name"] for crd in bundle.csv.owned_crds} - shipped):
        yield f"{bundle.csv.source}: owns the CustomResourceDefinition {name}, which is not in manifests/."


def owned_versions_are_valid(bundle: Bundle) -> Iterator[str]:
    for crd in bundle.csv.owned_crds:
        if not is_label(crd["version"]):
            yield f"{bundle.csv.source}: {crd['version']!r} is not a valid version of {crd['name']}."


VALIDATORS: list[Check] = [
    deployment_names_are_unique,
    generated_names_are_valid,
    shipped_names_are_valid,
    shipped_kinds_are_allowed,
    shipped_namespaces_are_valid,
    apis_are_still_served,
    bindings_refer_to_roles,
    crd_names_are_unique,
    crds_can_be_served,
    owned_crds_are_shipped,
    owned_versions_are_valid,
    *SERVING_VALIDATORS,
]


def _is_path_segment(name: str) -> bool:
    return name.isprintable() and name not in (".", "..") and "/" not in name and "%" not in name
