"""Structural schemas: those of CRDs and of Kubernetes' built-in kinds, and shorthand for writing our own."""

from typing import Any

Schema = dict[str, Any]


def fields(*required: str, **properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def list_of(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def map_of(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}
