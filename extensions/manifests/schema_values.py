"""What the keywords of a CRD's schema demand of one value, without looking inside it."""

import base64
import ipaddress
import json
import operator
from collections.abc import Callable, Iterator
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any
from uuid import UUID

import re2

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
