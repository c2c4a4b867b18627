"""Gives types to the unquoted scalars in the free-form parts of a declaration, which the server takes as they come."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from extensions.bundles.config import SCHEMA as CONFIG
from extensions.errors import InputError
from extensions.manifests.schemas import Schema
from extensions.manifests.yaml.builder import Unquoted, resolve

_OLM_CONFIG: Schema = {
    "properties": {"inline": {"properties": CONFIG["properties"] | {"watchNamespace": {"type": "string"}}}}
}


def typed_config(value: Any, schema: Schema = CONFIG) -> Any:
    """As Kubernetes would type it, but where the schema wants text."""
    if isinstance(value, list):
        return [typed_config(item, schema.get("items", {})) for item in value]
    if isinstance(value, dict):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {key: typed_config(item, known.get(key, other)) for key, item in value.items()}
    return resolve(str(value)) if isinstance(value, Unquoted) and schema.get("type") != "string" else value


def typed_values(value: Any) -> Any:
    """As Helm would type them. `1.0` keeps its point, so that an export declares what is stored."""
    if isinstance(value, list):
        return [typed_values(item) for item in value]
    if isinstance(value, dict):
        return {key: typed_values(item) for key, item in value.items()}
    if not isinstance(value, Unquoted):
        return value
    scalar = resolve(str(value))
    return float(scalar) if isinstance(scalar, int) and "." in value else scalar


# By kind, the free-form fields of its spec.
_FREE_FORM: dict[str, dict[str, Callable[[Any], Any]]] = {
    "Extension": {
        "config": typed_config,
        "secret_config": typed_config,
        "values": typed_values,
        "secret_values": typed_values,
    },
    "ClusterExtension": {"config": partial(typed_config, schema=_OLM_CONFIG)},
    "HelmRelease": {"values": typed_values},
}


def parts_of(document: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The document itself or, of a set, an Extension around its template and each patch. Each comes after its place."""
    if document.get("kind") != "ExtensionSet" or not isinstance(spec := document.get("spec"), dict):
        yield "spec", document
        return
    yield "spec.template", {"kind": "Extension", "spec": spec.get("template")}
    for number, override in enumerate(spec["overrides"] if isinstance(spec.get("overrides"), list) else ()):
        if isinstance(override, dict):
            yield f"spec.overrides.{number}.patch", {"kind": "Extension", "spec": override.get("patch")}


def type_free_form(document: dict[str, Any]) -> None:
    for _, part in parts_of(document):
        if isinstance(spec := part.get("spec"), dict):
            fields = _FREE_FORM.get(str(part.get("kind")), {})
            spec |= {name: typed(spec[name]) for name, typed in fields.items() if name in spec}


def check_numbers(document: dict[str, Any]) -> None:
    """The server refuses a request that holds too large a number, and cannot say where it stands."""
    if places := list(_outsized(document.get("spec"), "spec")):
        raise InputError(*(f"{place}: does not fit 64 bits. Put it in quotes if it is text." for place in places))


def _outsized(value: Any, place: str) -> Iterator[str]:
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _outsized(item, f"{place}.{step}")
    elif isinstance(value, int | float) and not abs(value) < 2**63:  # so written, it finds NaN too
        yield place
