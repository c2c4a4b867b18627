"""The renderer of OLM's registry+v1 bundles: a ClusterServiceVersion, and the manifests beside it."""

from collections.abc import Iterable

from extensions.bundles.documents import API_VERSIONS, is_meant_as_manifest, read_each, read_objects, up_to_date
from extensions.bundles.files import MANIFEST_SUFFIXES, Files
from extensions.bundles.model import Renderer, RenderOptions, Shipped, WatchScope, defined_apis
from extensions.bundles.registry_v1 import schemas
from extensions.bundles.registry_v1.csv import (
    OperatorBundle,
    annotated_properties,
    apis,
    owned_apis,
    read_csv,
    read_metadata,
    requirements,
    version_of,
)
from extensions.bundles.registry_v1.generators import GENERATORS, placed
from extensions.bundles.registry_v1.modes import INSTALL_MODES, choose_scope
from extensions.bundles.registry_v1.schemas import ANNOTATIONS, CSV_KIND
from extensions.bundles.registry_v1.validators import VALIDATORS, advisories
from extensions.errors import InputError
from extensions.manifests.objects import Manifest, group_of
from extensions.manifests.shapes import conform
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

REGISTRY_V1 = "registry+v1"

_MANIFESTS = "manifests/"


class RegistryV1Renderer(Renderer[OperatorBundle]):
    format = REGISTRY_V1

    def recognizes(self, files: Files) -> bool:
        return ANNOTATIONS in files

    def load(self, files: Files) -> OperatorBundle:
        package = _package(files)
        warnings: list[str] = []
        budget = Budget()
        objects = _read_manifests(files, budget, warnings)
        csv = _only_csv(objects)
        spec = conform(csv.manifest, schemas.CSV, csv.source)["spec"]
        supported = {mode["type"] for mode in spec.get("installModes", []) if mode.get("supported")}
        listed, dependencies = read_metadata(files, budget, warnings)
        properties = [*annotated_properties(csv), *listed]
        operator = read_csv(csv, spec, properties)
        shipped = tuple(item for item in objects if item is not csv)
        return OperatorBundle(
            format=self.format,
            package=package,
            name=operator.name,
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

    def watch_scope(self, bundle: OperatorBundle, options: RenderOptions) -> WatchScope:
        return choose_scope(bundle, options)

    def validate(self, bundle: OperatorBundle) -> Iterable[str]:
        return (problem for check in VALIDATORS for problem in check(bundle))

    def generate(self, bundle: OperatorBundle, options: RenderOptions, warnings: list[str]) -> Iterable[Manifest]:
        scope = choose_scope(bundle, options)
        warnings += advisories(bundle, placed(bundle, options), options.namespace)
        return [item for generate in GENERATORS for item in generate(bundle, options, scope)]


def _package(files: Files) -> str:
    documents = read_documents(files[ANNOTATIONS], ANNOTATIONS)
    annotations = conform(documents[0] if documents else {}, schemas.ANNOTATIONS_FILE, ANNOTATIONS)["annotations"]
    package: str = annotations[schemas.PACKAGE_ANNOTATION].strip()
    if not package or not package.isprintable():
        raise InputError(f"{ANNOTATIONS}: {schemas.PACKAGE_ANNOTATION} must be one line of printable text.")
    return package


def _read_manifests(files: Files, budget: Budget, warnings: list[str]) -> list[Shipped]:
    def read(path: str) -> list[Shipped]:
        return [kept for item in _read_file(path, files[path], budget, warnings) if (kept := _prepared(item, warnings))]

    return read_each((path for path in files if path.startswith(_MANIFESTS)), read, budget)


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
    if kind == CSV_KIND:  # found by kind alone, since published ones have all sorts of apiVersion
        return item
    usual = API_VERSIONS.get(kind)
    if given and usual and group_of(given) != group_of(usual):
        warnings.append(f"{item.place} is left out: {given} makes it a custom resource, not the {kind} of {usual}.")
        return None
    return up_to_date(item, warnings)


def _only_csv(objects: list[Shipped]) -> Shipped:
    found = [item for item in objects if item.manifest["kind"] == CSV_KIND]
    if not found:
        raise InputError(f"{_MANIFESTS} holds no {CSV_KIND}. A bundle needs exactly one.")
    if len(found) > 1:
        raise InputError(f"{found[0].source} and {found[1].source} each hold a {CSV_KIND}. A bundle needs exactly one.")
    return found[0]
