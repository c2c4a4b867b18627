"""OLMv1's ClusterExtension and ClusterCatalog, as declarations."""

from collections.abc import Iterator
from typing import Any

from extensions.actions.gitops.documents import Declaration, Spec, without
from extensions.actions.gitops.schemas import MAPPING, NAME, NAMES, NUMBER, TEXT, conformed, one_of
from extensions.actions.gitops.translation import Translated, manifest_with, registrations, unkept
from extensions.errors import InputError
from extensions.manifests.schemas import fields

API_VERSION = "olm.operatorframework.io/v1"
NAME_LABEL = "olm.operatorframework.io/metadata.name"

# The fields that a ClusterExtension can give. The others stay as they are stored.
DECLARES = ("namespace", "service_account", "source", "watch_namespaces", "config", "progress_deadline_minutes")
_SELECTOR = fields(
    matchLabels=MAPPING | {"additionalProperties": TEXT},
    matchExpressions={"type": "array", "items": fields("key", "operator", key=TEXT, operator=TEXT, values=NAMES)},
)
_PACKAGE = fields(
    "packageName",
    packageName=NAME,
    version=TEXT,
    channels=NAMES,
    selector=_SELECTOR,
    upgradeConstraintPolicy=one_of("CatalogProvided", "SelfCertified"),
)
_IMAGE = fields("ref", ref=TEXT, pollIntervalMinutes=NUMBER)
SPECS = {
    "ClusterExtension": fields(
        "namespace",
        "source",
        namespace=NAME,
        serviceAccount=fields(name=TEXT),
        source=fields("catalog", sourceType=one_of("Catalog"), catalog=_PACKAGE),
        install=fields(preflight=fields(crdUpgradeSafety=fields(enforcement=one_of("Strict", "None")))),
        config=fields(configType=one_of("Inline"), inline=fields(watchNamespace=TEXT, deploymentConfig=MAPPING)),
        progressDeadlineMinutes=NUMBER,
    ),
    "ClusterCatalog": fields(
        "source",
        source=fields("image", type=one_of("Image"), image=_IMAGE),
        priority=NUMBER,
        availabilityMode=one_of("Available", "Unavailable"),
    ),
}


def translate(document: dict[str, Any], place: str) -> list[Declaration]:
    kind = document["kind"]
    document = conformed(document, manifest_with(SPECS[kind]))
    name, spec, warnings = document["metadata"]["name"], document["spec"], list(unkept(document["metadata"]))
    if document["metadata"].get("namespace"):
        warnings.append("metadata.namespace is ignored, as it is by OLM.")
    if kind == "ClusterCatalog":
        return [Declaration(place, "Catalog", {"name": name}, _catalog(spec), warnings)]
    declared = _extension(name, spec)
    warnings += _differences(spec, declared)
    namespace = declared["namespace"]
    return [
        *registrations(place, [namespace, *declared["watch_namespaces"]], namespace, declared["service_account"]),
        Translated(place, "Extension", {"name": name}, declared, warnings, declares=DECLARES),
    ]


def _catalog(spec: Spec) -> Spec:
    if spec.get("availabilityMode") == "Unavailable":
        raise InputError("spec.availabilityMode: A catalog cannot be Unavailable here. Delete it instead.")
    image = spec["source"]["image"]
    polling = image.get("pollIntervalMinutes", 0)
    return {"image": image["ref"], "priority": spec.get("priority", 0), "poll_minutes": polling}


def _extension(name: str, spec: Spec) -> Spec:
    wanted, inline = spec["source"]["catalog"], spec.get("config", {}).get("inline", {})
    source = {
        "package": wanted["packageName"],
        "version": wanted.get("version"),
        "channels": wanted.get("channels"),
        "catalog": _selected_catalog(wanted.get("selector", {})),
        "upgrade_policy": wanted.get("upgradeConstraintPolicy"),
    }
    deadline = spec.get("progressDeadlineMinutes")
    return {
        "namespace": spec["namespace"],
        "service_account": spec.get("serviceAccount", {}).get("name") or f"{name}-installer",
        "source": {field: value for field, value in source.items() if value},
        "watch_namespaces": [inline["watchNamespace"]] if inline.get("watchNamespace") else [],
        "config": without(inline, "watchNamespace"),
    } | ({} if deadline is None else {"progress_deadline_minutes": deadline})


def _selected_catalog(selector: Spec) -> str | None:
    terms = {(key, "In", (value,)) for key, value in selector.get("matchLabels", {}).items()}
    for term in selector.get("matchExpressions", []):
        terms.add((term["key"], term["operator"], tuple(term.get("values", ()))))
    match list(terms):
        case []:
            return None
        case [(key, "In", (name,))] if key == NAME_LABEL:
            return str(name)
    raise InputError(f"spec.source.catalog.selector: Catalogs have no labels here. Select one, by {NAME_LABEL}.")


def _differences(spec: Spec, declared: Spec) -> Iterator[str]:
    if not spec.get("serviceAccount", {}).get("name"):
        yield f"spec.serviceAccount is not set, so it installs as {declared['service_account']}."
    if "channels" not in declared["source"]:
        yield "spec.source.catalog.channels is not set, so it follows the default channel. OLM would search them all."
    if spec.get("install", {}).get("preflight", {}).get("crdUpgradeSafety", {}).get("enforcement") == "None":
        yield "spec.install.preflight.crdUpgradeSafety is not honoured: CRDs are checked, and a finding can be waived."
