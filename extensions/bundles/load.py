"""Reads a bundle from its files."""

from extensions.bundles import fields
from extensions.bundles.allowed import API_VERSIONS
from extensions.bundles.api_versions import up_to_date
from extensions.bundles.csv import apis, owned_apis, read_csv, version_of
from extensions.bundles.dependencies import annotated_properties, read_metadata, requirements
from extensions.bundles.documents import read_objects
from extensions.bundles.files import Files
from extensions.bundles.formats import format_of
from extensions.bundles.model import PLAIN, REGISTRY_V1, Bundle, Shipped, defined_apis
from extensions.bundles.modes import INSTALL_MODES
from extensions.bundles.plain import ANNOTATIONS, CSV, MANIFEST_SUFFIXES, is_meant_as_manifest, load_plain
from extensions.errors import InputError
from extensions.manifests.identity import group_of
from extensions.manifests.shapes import conform
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

_MANIFESTS = "manifests/"


def load_bundle(files: Files, stored_as: str = "") -> Bundle:
    """The bundle in these files. The problems of all its manifests are raised together.

    One that is stored keeps its format, whatever a later release would make of the same files.
    """
    loaders = {REGISTRY_V1: _load_registry_v1, PLAIN: load_plain}
    return loaders[stored_as or format_of(files)](files)


def _load_registry_v1(files: Files) -> Bundle:
    package = _package(files)
    warnings: list[str] = []
    budget = Budget()
    objects = _read_manifests(files, budget, warnings)
    csv = _only_csv(objects)
    spec = conform(csv.manifest, fields.CSV, csv.source)["spec"]
    supported = {mode["type"] for mode in spec.get("installModes", []) if mode.get("supported")}
    listed, dependencies = read_metadata(files, budget, warnings)
    properties = [*annotated_properties(csv), *listed]
    operator = read_csv(csv, spec, properties)
    shipped = tuple(item for item in objects if item is not csv)
    return Bundle(
        format=REGISTRY_V1,
        package=package,
        version=version_of(spec),
        display_name=spec.get("displayName") or package,
        description=spec.get("description", ""),
        install_modes=tuple(mode for mode in INSTALL_MODES if mode in supported),
        warnings=tuple(warnings),
        csv=operator,
        shipped=shipped,
        min_kube_version=spec.get("minKubeVersion", "").strip(),
        native_apis=apis(spec.get("nativeAPIs", [])),
        provided_apis=tuple(sorted({*owned_apis(operator), *defined_apis(shipped)})),
        requirements=requirements([*properties, *dependencies], spec),
    )


def _package(files: Files) -> str:
    documents = read_documents(files[ANNOTATIONS], ANNOTATIONS)
    annotations = conform(documents[0] if documents else {}, fields.ANNOTATIONS_FILE, ANNOTATIONS)["annotations"]
    package: str = annotations[fields.PACKAGE_ANNOTATION].strip()
    if not package or not package.isprintable():
        raise InputError(f"{ANNOTATIONS}: {fields.PACKAGE_ANNOTATION} must be one line of printable text.")
    return package


def _read_manifests(files: Files, budget: Budget, warnings: list[str]) -> list[Shipped]:
    objects: list[Shipped] = []
    problems: list[str] = []
    for path in sorted(path for path in files if path.startswith(_MANIFESTS)):
        try:
            found = _read_file(path, files[path], budget, warnings)
            objects += [kept for item in found if (kept := _prepared(item, warnings))]
        except InputError as error:
            problems += error.problems
            if budget.is_spent:
                break
    if problems:
        raise InputError(*problems)
    return objects


def _read_file(path: str, data: bytes, budget: Budget, warnings: list[str]) -> list[Shipped]:
    if "/" in path.removeprefix(_MANIFESTS):
        raise InputError(f"{path}: {_MANIFESTS} may not have subfolders. Move the file up.")
    try:
        return read_objects(data, path, budget)
    except InputError:
        # OLM reads every file whatever its name, but a README beside the manifests should not stop an install.
        if budget.is_spent or path.lower().endswith(MANIFEST_SUFFIXES) or is_meant_as_manifest(data):
            raise
        warnings.append(f"{path} is left out: it does not hold Kubernetes objects.")
        return []


def _prepared(item: Shipped, warnings: list[str]) -> Shipped | None:
    kind, given = item.manifest["kind"], item.manifest.get("apiVersion")
    if kind == CSV:  # found by kind alone, since published ones have all sorts of apiVersion
        return item
    usual = API_VERSIONS.get(kind)
    if given and usual and group_of(given) != group_of(usual):
        warnings.append(f"{item.place} is left out: {given} makes it a custom resource, not the {kind} of {usual}.")
        return None
    return up_to_date(item, warnings)


def _only_csv(objects: list[Shipped]) -> Shipped:
    found = [item for item in objects if item.manifest["kind"] == CSV]
    if not found:
        raise InputError(f"{_MANIFESTS} holds no {CSV}. A bundle needs exactly one.")
    if len(found) > 1:
        raise InputError(f"{found[0].source} and {found[1].source} each hold a {CSV}. A bundle needs exactly one.")
    return found[0]
