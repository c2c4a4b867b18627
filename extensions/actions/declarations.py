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
from extensions.manifests.values import merge_patch
from extensions.models import Extension
from extensions.models.declaration import FIELDS, WRITE_ONLY_FIELDS, object_of
from extensions.models.fields import storable
from extensions.sources import SOURCE_SCHEMA, SOURCES, source_of

SCHEMA = object_of(FIELDS, required=[field.name for field in FIELDS if field.is_required])
SCHEMA["properties"]["source"] = SOURCE_SCHEMA
VALIDATOR = jsonschema.Draft202012Validator(SCHEMA)


def checked(declaration: Any) -> dict[str, Any]:
    """The declaration with its defaults filled in. All that is wrong with its shape is reported at once.

    A write-only field has no default. It is absent where it is to be kept, and empty where it is to be cleared.
    """
    if isinstance(declaration, dict):
        declaration = declaration | _cleared(declaration)
    require_shape(declaration, VALIDATOR)
    complete = with_defaults(declaration, SCHEMA)
    for field in FIELDS:
        if field.check and field.name in complete:
            with blaming(field.name):
                field.check(complete[field.name])
        if field.is_set:
            complete[field.name] = sorted(set(complete[field.name]))
    return complete


def require_shape(declaration: Any, validator: jsonschema.Draft202012Validator) -> None:
    problems = defaultdict(list)
    for error in validator.iter_errors(declaration):
        for path, message in explain(error):
            place = ".".join(map(str, path))
            problems[str(path[0]) if path else NON_FIELD_ERRORS].append(f"{place}: {message}" if path[1:] else message)
    if problems:
        raise ValidationError(dict(problems))
    if unstorable := [field for field, value in declaration.items() if storable(value) != value]:
        raise ValidationError(dict.fromkeys(unstorable, "Holds a NUL or a broken character."))


def patched(extension: Extension, patch: Any) -> Any:
    """Its declaration after a JSON merge patch, with the write-only fields that the patch changes."""
    declared = extension.declaration()
    if not isinstance(patch, dict):
        return patch
    if "source" in patch:
        patch = patch | {"source": patched_source(extension.source, patch["source"])}
    patch = {name: value for name, value in patch.items() if name not in WRITE_ONLY_FIELDS or value != {}}
    for name in WRITE_ONLY_FIELDS:
        if isinstance(patch.get(name), dict):
            with blaming(name):
                declared[name] = getattr(extension, name)
    return merge_patch(declared, patch) | _cleared(patch)


def patched_source(source: Mapping[str, Any], patch: Any) -> Any:
    """A patch that names a kind of source clears the fields of any other kind."""
    if not isinstance(patch, dict) or not any(patch.get(key) and key not in source for key in SOURCES):
        return patch
    return dict.fromkeys(source) | patch


def flat_declaration(extension: Extension) -> dict[str, Any]:
    """By the names of a form's inputs. `kind` tells which source it has."""
    declared = extension.declaration()
    source: dict[str, Any] = declared.pop("source")
    for field in FIELDS:
        if field.inputs:
            parts = declared.pop(field.name)
            declared |= {name: parts[part.name] for name, part in field.inputs.items() if part.name in parts}
    return declared | dict.fromkeys(SOURCE_SCHEMA["properties"]) | source | {"kind": source_of(source).key}


def as_patch(schema: dict[str, Any]) -> dict[str, Any]:
    """In a merge patch, any field may be left out, or be null to restore its default."""
    patch = {key: value for key, value in schema.items() if key not in ("required", "default")}
    if "enum" in patch:
        patch["enum"] = [*patch["enum"], None]
    if "properties" in patch:
        patch["properties"] = {name: as_patch(rule) | {"nullable": True} for name, rule in patch["properties"].items()}
    return patch


def _cleared(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: {} for name in WRITE_ONLY_FIELDS if name in fields and fields[name] is None}


def with_defaults(value: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
    complete = dict(value)
    for field, rule in schema["properties"].items():
        if "default" in rule:
            complete.setdefault(field, copy.deepcopy(rule["default"]))
        if field in complete and "properties" in rule:
            complete[field] = with_defaults(complete[field], rule)
    return complete


def explain(error: Any) -> Iterator[tuple[list[str | int], str]]:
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
