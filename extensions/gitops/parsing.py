"""The documents of one file. What is unquoted stays text, for the server's schema to type."""

from collections.abc import Iterator
from typing import Any

from extensions.bundles.config import SCHEMA as CONFIG
from extensions.errors import InputError
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Unquoted, resolve

Schema = dict[str, Any]

# Where a document holds Kubernetes' own fields. The server takes their types as they come.
_CONFIGS: dict[str, Schema] = {
    "Extension": CONFIG,
    "ClusterExtension": {
        "properties": {"inline": {"properties": CONFIG["properties"] | {"watchNamespace": {"type": "string"}}}}
    },
}


def parse(data: bytes, source: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each document after its place. A list of documents is taken apart."""
    documents = [item for document in read_documents(data, source, verbatim=True) for item in _unlisted(document)]
    places = [f"{source}, document {number}" for number in range(1, len(documents) + 1)]
    if strays := [place for place, document in zip(places, documents, strict=True) if not isinstance(document, dict)]:
        raise InputError(*(f"{place}: expected a mapping with apiVersion, kind and metadata." for place in strays))
    for place, document in zip(places, documents, strict=True):
        spec, schema = document.get("spec"), _CONFIGS.get(str(document.get("kind")))
        if schema and isinstance(spec, dict) and "config" in spec:
            spec["config"] = _typed(spec["config"], schema)
        yield place, document


def _unlisted(document: Any) -> list[Any]:
    """`kubectl get` prints a List, and the API answers an export with `documents`."""
    if isinstance(document, dict) and str(document.get("kind")).endswith("List") and "items" in document:
        document = document["items"] or []
    elif isinstance(document, dict) and document.keys() == {"documents"}:
        document = document["documents"]
    return document if isinstance(document, list) else [document]


def _typed(value: Any, schema: Schema) -> Any:
    if isinstance(value, list):
        return [_typed(item, schema.get("items", {})) for item in value]
    if isinstance(value, dict):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {key: _typed(item, known.get(key, other)) for key, item in value.items()}
    return resolve(str(value)) if isinstance(value, Unquoted) and schema.get("type") != "string" else value
