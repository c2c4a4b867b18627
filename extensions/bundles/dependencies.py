"""Reads a bundle's properties, and what it needs from other bundles."""

import json
from collections.abc import Iterator
from typing import Any

from extensions.bundles import fields
from extensions.bundles.files import Files
from extensions.bundles.model import Shipped
from extensions.errors import InputError
from extensions.manifests.shapes import conform
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

PROPERTIES_ANNOTATION = "olm.properties"

Property = dict[str, Any]

# How a list of `dependencies` spells them.
_AS_PROPERTY = {name: f"{name}.required" for name in ("olm.package", "olm.gvk", "olm.label")}


def read_metadata(files: Files, budget: Budget, warnings: list[str]) -> tuple[list[Property], list[Property]]:
    """The properties and the dependencies in metadata/, found by content, since files there go by many names."""
    properties: list[Property] = []
    dependencies: list[Property] = []
    for path in sorted(path for path in files if path.startswith("metadata/")):
        try:
            documents = [item for item in read_documents(files[path], path, budget) if isinstance(item, dict)]
            documents = [conform(document, fields.METADATA_FILE, path) for document in documents]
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
    properties: list[Property] = conform(parsed or [], fields.PROPERTIES, place)
    _check(properties, place)
    return properties


def requirements(properties: list[Property], csv_spec: dict[str, Any]) -> tuple[Property, ...]:
    """Each requirement among the properties and in the CSV, once."""
    found = [{"type": item["type"], "value": item["value"]} for item in properties if item["type"] in fields.REQUIRED]
    found += [{"type": "olm.gvk.required", "value": api} for api in _required_apis(csv_spec)]
    return tuple({json.dumps(item, sort_keys=True): item for item in found}.values())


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
        if shape := fields.REQUIRED.get(item["type"]):
            item["value"] = conform(item.get("value"), shape, f"{place}: {item['type']}")
            if "\\u0000" in json.dumps(item):
                raise InputError(f"{place}: {item['type']} holds a NUL character.")
