"""What a bundle's ClusterServiceVersion and properties say: the operator, and what it needs from other bundles."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from extensions.bundles.files import Files
from extensions.bundles.model import Api, LoadedBundle, Shipped
from extensions.bundles.registry_v1 import schemas
from extensions.errors import InputError
from extensions.manifests.shapes import conform
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

PROPERTIES_ANNOTATION = "olm.properties"

Property = dict[str, Any]

# How a list of `dependencies` spells them.
_AS_PROPERTY = {name: f"{name}.required" for name in ("olm.package", "olm.gvk", "olm.label")}


class StrategyPermission(NamedTuple):
    account: str
    rules: list[dict[str, Any]]


@dataclass(frozen=True)
class ClusterServiceVersion:
    """The parts of a CSV that decide what is installed, with their types checked."""

    source: str = ""
    annotations: dict[str, str] = field(default_factory=dict)
    deployments: list[dict[str, Any]] = field(default_factory=list)
    permissions: list[StrategyPermission] = field(default_factory=list)
    cluster_permissions: list[StrategyPermission] = field(default_factory=list)
    owned_crds: list[dict[str, Any]] = field(default_factory=list)
    owned_api_services: list[dict[str, Any]] = field(default_factory=list)
    webhooks: list[dict[str, Any]] = field(default_factory=list)
    name: str = ""

    @property
    def endpoints(self) -> list[dict[str, Any]]:
        """Everything that the API server calls: each names a Deployment and a port."""
        return [*self.webhooks, *self.owned_api_services]

    @property
    def serving_deployments(self) -> list[dict[str, Any]]:
        names = {endpoint["deploymentName"] for endpoint in self.endpoints}
        return [deployment for deployment in self.deployments if deployment["name"] in names]

    @property
    def accounts(self) -> list[str]:
        """Each ServiceAccount that is given permissions, once."""
        return sorted({permission.account for permission in (*self.permissions, *self.cluster_permissions)})


@dataclass(frozen=True)
class OperatorBundle(LoadedBundle):
    csv: ClusterServiceVersion = field(repr=False, kw_only=True)


def read_csv(csv: Shipped, spec: dict[str, Any], properties: list[Property]) -> ClusterServiceVersion:
    strategy = spec["install"]["spec"]
    annotations = dict(csv.manifest["metadata"].get("annotations", {}))
    if properties:
        annotations[PROPERTIES_ANNOTATION] = json.dumps(properties, separators=(",", ":"), ensure_ascii=False)
    return ClusterServiceVersion(
        source=csv.source,
        annotations=annotations,
        deployments=strategy.get("deployments", []),
        permissions=_permissions(strategy.get("permissions", [])),
        cluster_permissions=_permissions(strategy.get("clusterPermissions", [])),
        owned_crds=spec.get("customresourcedefinitions", {}).get("owned", []),
        owned_api_services=spec.get("apiservicedefinitions", {}).get("owned", []),
        webhooks=spec.get("webhookdefinitions", []),
        name=csv.name,
    )


def version_of(fields: dict[str, Any]) -> str:
    """From a CSV's spec or an olm.package property. A `release` becomes build metadata, as OLM used to write it."""
    version: str = fields.get("version", "")
    release = fields.get("release")
    if not version or release == "" or type(release) not in (str, int, float):
        return version
    return f"{version.partition('+')[0]}+{release}"


def apis(entries: list[dict[str, Any]]) -> tuple[Api, ...]:
    return tuple(sorted({(entry.get("group", ""), entry["version"], entry["kind"]) for entry in entries}))


def owned_apis(csv: ClusterServiceVersion) -> tuple[Api, ...]:
    crds = [crd | {"group": crd["name"].partition(".")[2]} for crd in csv.owned_crds]
    return apis([*crds, *csv.owned_api_services])


def account_of(deployment: dict[str, Any]) -> str:
    pod = deployment["spec"]["template"]["spec"]
    return str(pod.get("serviceAccountName") or pod.get("serviceAccount") or "default")


def read_metadata(files: Files, budget: Budget, warnings: list[str]) -> tuple[list[Property], list[Property]]:
    """The properties and the dependencies in metadata/, found by content, since files there go by many names."""
    properties: list[Property] = []
    dependencies: list[Property] = []
    for path in sorted(path for path in files if path.startswith("metadata/")):
        try:
            documents = [item for item in read_documents(files[path], path, budget) if isinstance(item, dict)]
            documents = [conform(document, schemas.METADATA_FILE, path) for document in documents]
            listed = [item for document in documents for item in document.get("properties", [])]
            needed = [_as_property(item) for document in documents for item in document.get("dependencies", [])]
            _check([*listed, *needed], path)
        except InputError as error:
            if budget.is_spent:
                raise
            warnings.append(f"{error.problems[0]} The file is left out, so dependencies in it are not checked.")
        else:
            properties += listed
            dependencies += needed
    return properties, dependencies


def annotated_properties(csv: Shipped) -> list[Property]:
    place = f"{csv.source}: the annotation {PROPERTIES_ANNOTATION}"
    text = csv.manifest["metadata"].get("annotations", {}).get(PROPERTIES_ANNOTATION) or "[]"
    try:
        parsed = json.loads(text)
        json.dumps(parsed, allow_nan=False, ensure_ascii=False).encode()  # Python reads more than JSON allows
    except (ValueError, RecursionError) as error:
        raise InputError(f"{place} is not valid JSON.") from error
    properties: list[Property] = conform(parsed or [], schemas.PROPERTIES, place)
    _check(properties, place)
    return properties


def requirements(properties: list[Property], csv_spec: dict[str, Any]) -> tuple[Property, ...]:
    """Each requirement among the properties and in the CSV, once."""
    found = [{"type": item["type"], "value": item["value"]} for item in properties if item["type"] in schemas.REQUIRED]
    found += [{"type": "olm.gvk.required", "value": api} for api in _required_apis(csv_spec)]
    return tuple({json.dumps(item, sort_keys=True): item for item in found}.values())


def _permissions(entries: list[dict[str, Any]]) -> list[StrategyPermission]:
    return [
        StrategyPermission(entry.get("serviceAccountName") or "default", entry.get("rules", [])) for entry in entries
    ]


def _required_apis(spec: dict[str, Any]) -> Iterator[dict[str, str]]:
    for crd in spec.get("customresourcedefinitions", {}).get("required", []):
        yield {"group": crd["name"].partition(".")[2], "version": crd["version"], "kind": crd["kind"]}
    for api in spec.get("apiservicedefinitions", {}).get("required", []):
        yield {"group": api.get("group", ""), "version": api["version"], "kind": api["kind"]}


def _as_property(dependency: Property) -> Property:
    value = dependency.get("value")
    if dependency["type"] == "olm.package" and isinstance(value, dict):
        value = {"packageName": value.get("packageName"), "versionRange": value.get("version")}
    return {"type": _AS_PROPERTY.get(dependency["type"], dependency["type"]), "value": value}


def _check(properties: list[Property], place: str) -> None:
    for item in properties:
        if shape := schemas.REQUIRED.get(item["type"]):
            item["value"] = conform(item.get("value"), shape, f"{place}: {item['type']}")
            if "\\u0000" in json.dumps(item):
                raise InputError(f"{place}: {item['type']} holds a NUL character.")
