"""What the API server would prune from a custom resource, or refuse in it, under a structural schema."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from extensions.manifests.identity import Manifest
from extensions.manifests.schema_values import Schema, broken_keywords, has_type

PRESERVES = "x-kubernetes-preserve-unknown-fields"
EMBEDDED = "x-kubernetes-embedded-resource"
RESOURCE_FIELDS = ("apiVersion", "kind", "metadata")
LOST = "would be lost"

Place = tuple[str | int, ...]


class Fault(NamedTuple):
    place: Place
    problem: str  # never quotes a value

    def __str__(self) -> str:
        return f"{spelled(self.place)} {self.problem}"


def spelled(place: Place) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in place)
    return "".join(steps).removeprefix(".") or "the object"


def new_faults(resource: Manifest, before: Schema, after: Schema) -> list[Fault]:
    """What is wrong under `after`, and was not under `before`."""
    found = faults(resource, after)
    return sorted(found - faults(resource, before), key=str) if found else []


def faults(resource: Manifest, schema: Schema) -> set[Fault]:
    """In the API server's order: prune, default, validate. CEL rules are not evaluated."""
    lost: list[Fault] = []
    root = schema | {EMBEDDED: True}
    stored = _stored(resource, root, (), lost)
    return {*lost, *_violations(stored, root, ())}


def field_schema(schema: Schema, name: str) -> Schema | None:
    if name in schema.get("properties", ()):
        known: Schema = schema["properties"][name]
        return known
    others = schema.get("additionalProperties")
    return {"nullable": True} if others is True else others if isinstance(others, dict) else None


def _stored(value: Any, schema: Schema, place: Place, lost: list[Fault]) -> Any:
    """The value once it is pruned and defaulted. What pruning takes is added to `lost`."""
    if value is None and not schema.get("nullable"):
        value = schema.get("default")
    if not has_type(value, schema):
        return value
    if isinstance(value, list):
        items = schema.get("items", {}) | ({PRESERVES: True} if schema.get(PRESERVES) else {})
        return [_stored(item, items, (*place, index), lost) for index, item in enumerate(value)]
    return _stored_fields(value, schema, place, lost) if isinstance(value, dict) else value


def _stored_fields(fields: dict[str, Any], schema: Schema, place: Place, lost: list[Fault]) -> dict[str, Any]:
    defaults = {name: inner["default"] for name, inner in schema.get("properties", {}).items() if "default" in inner}
    kept = {}
    for name, value in (defaults | fields).items():
        inner = field_schema(schema, name)
        if (schema.get(EMBEDDED) and name in RESOURCE_FIELDS) or (inner is None and schema.get(PRESERVES)):
            kept[name] = value
        elif inner is None:
            lost.extend([] if value is None else [Fault((*place, name), LOST)])
        elif (value := _stored(value, inner, (*place, name), lost)) is not None or inner.get("nullable"):
            kept[name] = value
    return kept


def _violations(value: Any, schema: Schema, place: Place) -> Iterator[Fault]:
    if value is None and (schema.get("nullable") or "type" not in schema):
        return
    if not has_type(value, schema):
        yield Fault(place, "would have the wrong type")
        return
    for keyword in (*broken_keywords(value, schema), *_broken_junctors(value, schema)):
        yield Fault(place, f"would break the rule `{keyword}`")
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _violations(item, schema.get("items", {}), (*place, index))
    elif isinstance(value, dict):
        required = [*schema.get("required", ()), *(("apiVersion", "kind") if schema.get(EMBEDDED) else ())]
        yield from (Fault((*place, name), "would be required") for name in required if name not in value)
        for name, inner in value.items():
            yield from _violations(inner, field_schema(schema, name) or {}, (*place, name))


def _broken_junctors(value: Any, schema: Schema) -> Iterator[str]:
    def fits(option: Schema) -> bool:
        return not any(_violations(value, option, ()))

    if not all(map(fits, schema.get("allOf", ()))):
        yield "allOf"
    if schema.get("anyOf") and not any(map(fits, schema["anyOf"])):
        yield "anyOf"
    if schema.get("oneOf") and sum(map(fits, schema["oneOf"])) != 1:
        yield "oneOf"
    if "not" in schema and fits(schema["not"]):
        yield "not"
