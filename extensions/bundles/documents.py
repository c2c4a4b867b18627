"""Turns one file into well-typed objects that hold only what an applier may set."""

import re
from collections.abc import Iterator
from typing import Any

from extensions.bundles import fields
from extensions.bundles.model import Shipped
from extensions.errors import InputError
from extensions.manifests.identity import Manifest
from extensions.manifests.shapes import conform
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

_API_VERSION = re.compile(r"([a-z0-9][-a-z0-9.]*/)?[a-z0-9]+")
_KEPT_METADATA = ("name", "namespace", "labels", "annotations", "finalizers")
_SERVER_METADATA = ("creationTimestamp", "generation", "managedFields", "resourceVersion", "selfLink", "uid")


def read_objects(data: bytes, source: str, budget: Budget | None = None) -> list[Shipped]:
    """Each object in the file, with `List` kinds flattened. An object may still lack its apiVersion."""
    documents = read_documents(data, source, budget)
    places = [f"{source}, document {number + 1}" if len(documents) > 1 else source for number in range(len(documents))]
    return [item for document, place in zip(documents, places, strict=True) for item in _objects(document, place)]


def cleaned(item: Shipped, warnings: list[str]) -> Shipped:
    """The object with its kind's fields checked, and without its status or what a server adds to its metadata."""
    manifest = conform(item.manifest, fields.BY_KIND.get(item.group_kind, {}), item.place)
    manifest.pop("status", None)
    metadata = manifest["metadata"]
    manifest["metadata"] = {name: value for name, value in metadata.items() if name in _KEPT_METADATA}
    warnings.extend(
        f"{item.place}: metadata.{name} is left out; a bundle cannot set it."
        for name in metadata
        if name not in (*_KEPT_METADATA, *_SERVER_METADATA)
    )
    if item.group_kind == (fields.RBAC, "ClusterRole") and "aggregationRule" in manifest:
        manifest.pop("rules", None)  # Kubernetes fills these in, and applying them would fight it
    return Shipped(item.source, manifest)


def _objects(document: Any, place: str) -> Iterator[Shipped]:
    if isinstance(document, dict) and str(document.get("kind")).endswith("List") and "items" in document:
        for index, item in enumerate(conform(document, fields.LIST, place).get("items", [])):
            yield from _objects(item, f"{place}, item {index + 1}")
        return
    manifest: Manifest = conform(document, fields.OBJECT, place)
    if manifest.get("apiVersion") and not _API_VERSION.fullmatch(manifest["apiVersion"]):
        raise InputError(f"{place}: apiVersion must be a version or a group and a version, as in 'apps/v1'.")
    if holds_nul(manifest):
        raise InputError(f"{place}: a value holds a NUL character, which cannot be stored. Encode it as base64.")
    yield Shipped(place, manifest)


def holds_nul(value: Any) -> bool:
    if isinstance(value, str):
        return "\0" in value
    if isinstance(value, dict):
        return "\0" in "".join(value) or any(map(holds_nul, value.values()))
    return isinstance(value, list) and any(map(holds_nul, value))
