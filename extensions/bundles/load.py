"""Reads a registry+v1 bundle from its files."""

from typing import Any

from extensions.bundles import fields
from extensions.bundles.allowed import API_VERSIONS, SUPERSEDED
from extensions.bundles.documents import cleaned, read_objects
from extensions.bundles.files import Files
from extensions.bundles.model import Bundle, ClusterServiceVersion, Permission, Shipped
from extensions.bundles.modes import INSTALL_MODES
from extensions.bundles.shapes import conform
from extensions.errors import InputError
from extensions.manifests.identity import group_of
from extensions.manifests.yaml import read_documents

REGISTRY_V1 = "registry+v1"

_ANNOTATIONS = "metadata/annotations.yaml"
_MANIFESTS = "manifests/"
_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_CSV = "ClusterServiceVersion"


def load_bundle(files: Files) -> Bundle:
    """The bundle in these files. The problems of all its manifests are raised together."""
    package = _package(files)
    warnings: list[str] = []
    objects = _read_manifests(files, warnings)
    csv = _only_csv(objects)
    spec = conform(csv.manifest, fields.CSV, csv.source)["spec"]
    supported = {mode["type"] for mode in spec.get("installModes", []) if mode.get("supported")}
    return Bundle(
        format=REGISTRY_V1,
        package=package,
        version=spec.get("version", ""),
        display_name=spec.get("displayName") or package,
        description=spec.get("description", ""),
        install_modes=tuple(mode for mode in INSTALL_MODES if mode in supported),
        warnings=tuple(warnings),
        csv=_cluster_service_version(csv, spec),
        shipped=tuple(item for item in objects if item is not csv),
    )


def _package(files: Files) -> str:
    if _ANNOTATIONS not in files:
        raise InputError(f"{_ANNOTATIONS} is missing. A bundle has the folders manifests/ and metadata/ at its top.")
    documents = read_documents(files[_ANNOTATIONS], _ANNOTATIONS)
    annotations = conform(documents[0] if documents else {}, fields.ANNOTATIONS_FILE, _ANNOTATIONS)["annotations"]
    package: str = annotations[fields.PACKAGE_ANNOTATION].strip()
    if not package or not package.isprintable():
        raise InputError(f"{_ANNOTATIONS}: {fields.PACKAGE_ANNOTATION} must be one line of printable text.")
    return package


def _read_manifests(files: Files, warnings: list[str]) -> list[Shipped]:
    objects: list[Shipped] = []
    problems: list[str] = []
    for path in sorted(path for path in files if path.startswith(_MANIFESTS)):
        try:
            objects += [kept for item in _read_file(path, files[path], warnings) if (kept := _prepared(item, warnings))]
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError(*problems)
    return objects


def _read_file(path: str, data: bytes, warnings: list[str]) -> list[Shipped]:
    if "/" in path.removeprefix(_MANIFESTS):
        raise InputError(f"{path}: {_MANIFESTS} may not have subfolders. Move the file up.")
    try:
        return read_objects(data, path)
    except InputError:
        # OLM reads every file whatever its name, but a README beside the manifests should not stop an install.
        if path.lower().endswith(_MANIFEST_SUFFIXES):
            raise
        warnings.append(f"{path} is left out: it does not hold Kubernetes objects.")
        return []


def _prepared(item: Shipped, warnings: list[str]) -> Shipped | None:
    kind, given = item.manifest["kind"], item.manifest.get("apiVersion")
    if kind == _CSV:  # found by kind alone, since published ones have all sorts of apiVersion
        return item
    usual = API_VERSIONS.get(kind)
    if not given and not usual:
        raise InputError(f"{item.place}: apiVersion is missing.")
    if given and usual and group_of(given) != group_of(usual):
        warnings.append(f"{item.place} is left out: {given} makes it a custom resource, not the {kind} of {usual}.")
        return None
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


def _only_csv(objects: list[Shipped]) -> Shipped:
    found = [item for item in objects if item.manifest["kind"] == _CSV]
    if not found:
        raise InputError(f"{_MANIFESTS} holds no {_CSV}. A bundle needs exactly one.")
    if len(found) > 1:
        raise InputError(f"{found[0].source} and {found[1].source} each hold a {_CSV}. A bundle needs exactly one.")
    return found[0]


def _cluster_service_version(csv: Shipped, spec: dict[str, Any]) -> ClusterServiceVersion:
    strategy = spec["install"]["spec"]
    return ClusterServiceVersion(
        source=csv.source,
        annotations=csv.manifest["metadata"].get("annotations", {}),
        deployments=strategy.get("deployments", []),
        permissions=_permissions(strategy.get("permissions", [])),
        cluster_permissions=_permissions(strategy.get("clusterPermissions", [])),
        owned_crds=[crd["name"] for crd in spec.get("customresourcedefinitions", {}).get("owned", [])],
        owned_api_services=spec.get("apiservicedefinitions", {}).get("owned", []),
        webhooks=spec.get("webhookdefinitions", []),
    )


def _permissions(entries: list[dict[str, Any]]) -> list[Permission]:
    return [Permission(entry.get("serviceAccountName") or "default", entry.get("rules", [])) for entry in entries]
