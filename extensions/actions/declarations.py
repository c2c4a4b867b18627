"""The shape of an extension's declaration: one schema for REST, the dashboard and the API's documentation."""

import copy
import difflib
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import jsonschema
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from extensions.actions.errors import blaming
from extensions.bundles.config import check_config
from extensions.models import Approval, Detection, UninstallPolicy
from extensions.models.fields import storable

NAME = {"type": "string", "minLength": 1, "maxLength": 63}
TEXT = {"type": "string", "maxLength": 253}
IGNORE_RULE = {
    "type": "object",
    "required": ["kind"],
    "additionalProperties": False,
    "properties": {
        "group": TEXT,
        "kind": NAME,
        "namespace": TEXT,
        "name": TEXT,
        "paths": {
            "type": "array",
            "items": {"type": "string", "pattern": "^/", "maxLength": 1000},
            "maxItems": 100,
            "description": "Paths as drift shows them, with `*` for any one step. With none, the whole object.",
        },
    },
}
SCHEMA: dict[str, Any] = {
    "type": "object",
    "required": ["namespace", "service_account", "source"],
    "additionalProperties": False,
    "properties": {
        "namespace": NAME | {"description": "The install namespace. It cannot change."},
        "service_account": {
            "type": "string",
            "description": "The installer: a name in the install namespace, or `namespace/name`.",
        },
        "source": {
            "type": "object",
            "required": ["bundle"],
            "additionalProperties": False,
            "properties": {"bundle": {"type": "string", "description": "The digest of an uploaded bundle."}},
        },
        "watch_namespaces": {
            "type": "array",
            "items": NAME,
            "maxItems": 100,
            "default": [],
            "description": "Where the operator works. With none: everywhere if it can, else in its own namespace.",
        },
        "config": {"type": "object", "default": {}, "description": "Changes to the rendered objects."},
        "drift": {
            "type": "object",
            "default": {},
            "additionalProperties": False,
            "properties": {
                "detect": {"type": "string", "enum": Detection.values, "default": Detection.WATCH.value},
                "repair": {"type": "boolean", "default": True, "description": "If false, drift is only reported."},
                "interval": {
                    "type": "integer",
                    "minimum": 5,
                    "maximum": 600,
                    "default": 60,
                    "description": "Seconds between polls, also of kinds that cannot be watched.",
                },
                "ignore": {"type": "array", "items": IGNORE_RULE, "maxItems": 100, "default": []},
            },
        },
        "approval": {"type": "string", "enum": Approval.values, "default": Approval.NEW_PERMISSIONS.value},
        "uninstall": {"type": "string", "enum": UninstallPolicy.values, "default": UninstallPolicy.KEEP_DATA.value},
    },
}
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def checked(declaration: Any) -> dict[str, Any]:
    """The declaration with its defaults filled in. All that is wrong with its shape is reported at once."""
    problems = defaultdict(list)
    for error in VALIDATOR.iter_errors(declaration):
        for path, message in _explain(error):
            place = ".".join(map(str, path))
            problems[str(path[0]) if path else NON_FIELD_ERRORS].append(f"{place}: {message}" if path[1:] else message)
    if problems:
        raise ValidationError(dict(problems))
    if unstorable := [field for field, value in declaration.items() if storable(value) != value]:
        raise ValidationError(dict.fromkeys(unstorable, "Holds a NUL or a broken character."))
    complete = _with_defaults(declaration, SCHEMA)
    with blaming("config"):
        check_config(complete["config"])
    return complete | {"watch_namespaces": sorted(set(complete["watch_namespaces"]))}


def _with_defaults(value: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    complete = dict(value)
    for field, rule in schema["properties"].items():
        if "default" in rule:
            complete.setdefault(field, copy.deepcopy(rule["default"]))
        if field in complete and "properties" in rule:
            complete[field] = _with_defaults(complete[field], rule)
    return complete


def _explain(error: Any) -> Iterator[tuple[list[str | int], str]]:
    """jsonschema's own messages quote the value, which may be a secret."""
    path, rule = list(error.path), error.validator_value
    match error.validator:
        case "required":
            yield from (([*path, field], "This field is required.") for field in rule if field not in error.instance)
        case "additionalProperties":
            known = error.schema["properties"]
            for field in sorted(error.instance.keys() - known.keys()):
                nearest = difflib.get_close_matches(field, known, n=1)
                yield [*path, storable(field)], "Unknown field." + "".join(f" Did you mean {n}?" for n in nearest)
        case "type":
            yield path, f"Must be of the type {rule}."
        case "enum":
            yield path, f"Must be one of {', '.join(rule)}."
        case _:
            yield path, f"Breaks the limit {error.validator}: {json.dumps(rule)}."
