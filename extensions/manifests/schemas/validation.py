"""What the API server would prune from a custom resource, or refuse in it, under a structural schema."""

import base64
import ipaddress
import json
import operator
from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple
from uuid import UUID

import re2

from extensions.manifests.objects import Manifest

Schema = dict[str, Any]

INT_OR_STRING = "x-kubernetes-int-or-string"
LIST_TYPE = "x-kubernetes-list-type"
LIST_KEYS = "x-kubernetes-list-map-keys"
TYPES = {bool: "boolean", int: "integer", float: "number", str: "string", list: "array", dict: "object"}
SIZES: dict[type, str] = {str: "Length", list: "Items", dict: "Properties"}
# Each raises ValueError. A change to any other format is reported, but no object is tested against it.
FORMATS: dict[str, Callable[[str], object]] = {
    "byte": lambda text: base64.b64decode(text, validate=True),
    "cidr": lambda text: ipaddress.ip_network(text, strict=False),
    "date": date.fromisoformat,
    "date-time": lambda text: datetime.fromisoformat(text.upper()),
    "ipv4": ipaddress.IPv4Address,
    "ipv6": ipaddress.IPv6Address,
    "uuid": UUID,
}

PRESERVES = "x-kubernetes-preserve-unknown-fields"
EMBEDDED = "x-kubernetes-embedded-resource"
RESOURCE_FIELDS = ("apiVersion", "kind", "metadata")
LOST = "would be lost"

Place = tuple[str | int, ...]


def has_type(value: Any, schema: Schema) -> bool:
    actual = "integer" if isinstance(value, float) and value.is_integer() else TYPES.get(type(value))
    return actual in allowed_types(schema)


def allowed_types(schema: Schema) -> set[str]:
    if schema.get(INT_OR_STRING):
        return {"integer", "string"}
    if schema.get("type") == "number":
        return {"integer", "number"}
    return {schema["type"]} if schema.get("type") else set(TYPES.values())


def broken_keywords(value: Any, schema: Schema) -> Iterator[str]:
    if schema.get("enum") and value not in schema["enum"]:
        yield "enum"
    if size := SIZES.get(type(value)):
        if len(value) < schema.get(f"min{size}", 0):
            yield f"min{size}"
        if len(value) > schema.get(f"max{size}", len(value)):
            yield f"max{size}"
    if isinstance(value, str):
        yield from _of_text(value, schema)
    elif isinstance(value, list) and _has_duplicates(value, schema):
        yield LIST_TYPE
    elif type(value) in (int, float):
        yield from _of_number(value, schema)


def _of_text(text: str, schema: Schema) -> Iterator[str]:
    if (pattern := _compiled(schema.get("pattern", ""))) and not pattern.search(text):
        yield "pattern"
    try:
        FORMATS.get(schema.get("format", ""), str)(text)
    except ValueError:
        yield "format"


def _of_number(number: float, schema: Schema) -> Iterator[str]:
    for keyword, is_beyond in (("minimum", operator.lt), ("maximum", operator.gt)):
        limit = schema.get(keyword)
        if limit is not None and (is_beyond(number, limit) or (number == limit and is_exclusive(schema, keyword))):
            yield keyword
    if step := schema.get("multipleOf"):
        quotient = Decimal(str(number)) / Decimal(str(step))
        if quotient != quotient.to_integral_value():
            yield "multipleOf"


def is_exclusive(schema: Schema, bound: str) -> bool:
    return bool(schema.get(f"exclusive{bound.title()}"))


def _has_duplicates(items: list[Any], schema: Schema) -> bool:
    if schema.get(LIST_TYPE) == "map":
        keys = schema.get(LIST_KEYS, ())
        items = [[item.get(key) for key in keys] if isinstance(item, dict) else item for item in items]
    elif schema.get(LIST_TYPE) != "set":
        return False
    return len({json.dumps(item, sort_keys=True) for item in items}) < len(items)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    """None where there is nothing to test: the API server refuses a CRD whose pattern does not compile."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern, options) if pattern else None
    except re2.error:
        return None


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
