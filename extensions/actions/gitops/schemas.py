"""The shapes of documents. A spec has the field names of REST, and what it leaves out takes its default."""

from collections.abc import Iterator
from typing import Any

import jsonschema

from extensions.actions.declarations import SCHEMA, explain
from extensions.errors import InputError
from extensions.gitops.references import REFERENCES
from extensions.manifests.schemas import Schema, fields
from extensions.manifests.yaml.builder import resolve
from extensions.models import PRESETS, Approval, Catalog, Cluster, EventPlacement, ServiceAccount, SinkFormat
from extensions.models.base import Record
from extensions.models.sinks import FILTERS

TEXT: Schema = {"type": "string"}
NAME: Schema = {"type": "string", "minLength": 1, "maxLength": 253}
NUMBER: Schema = {"type": "integer"}
MAPPING: Schema = {"type": "object"}
NAMES: Schema = {"type": "array", "items": NAME, "default": []}
FLAG: Schema = {"type": "boolean", "default": False}
BLANK = TEXT | {"default": ""}
GIVEN = TEXT | {"minLength": 1}  # an empty credential is a script's unset variable, not a wish to keep the stored one
# The client replaces these with what they name. They are listed so that a misspelling can suggest them.
LOCAL: Schema = {"not": {}}


def one_of(*values: str) -> Schema:
    return {"type": "string", "enum": list(values)}


def _default(model: type[Record], field: str) -> Schema:
    declared: Any = model._meta.get_field(field)
    return {"default": declared.default}


TEAM = fields(auditor=FLAG)
USER = fields(
    first_name=BLANK,
    last_name=BLANK,
    email=BLANK,
    is_active=FLAG | {"default": True},
    is_staff=FLAG,
    is_superuser=FLAG,
    auditor=FLAG,
    teams=NAMES,
)
CLUSTER = fields(
    kubeconfig=GIVEN,
    kubeconfig_file=LOCAL,
    allow_different_cluster={"type": "boolean"},
    in_cluster=FLAG,
    labels=MAPPING | {"additionalProperties": TEXT, "default": {}},
    administrators=NAMES,
    event_placement=one_of(*EventPlacement.values) | {"default": EventPlacement.INSTALL_NAMESPACE.value},
    watch_budget=NUMBER | _default(Cluster, "watch_budget"),
)
NAMESPACE = fields()
ACCOUNT = fields(
    teams=NAMES,
    namespaces=NAMES,
    approvers=NAMES,
    cluster_wide=FLAG | _default(ServiceAccount, "cluster_wide"),
    packages=NAMES,
    approval_floor=one_of(*Approval.values) | {"default": Approval.NEW_PERMISSIONS.value},
    requires_second_person=FLAG,
    trusts_teams=FLAG,
    requires_lock=FLAG,
    signing_keys={"type": "array", "items": TEXT, "default": []},
)
CREDENTIAL = fields(
    team=BLANK,
    docker_config=GIVEN,
    docker_config_file=LOCAL,
    hosts={"type": "array", "items": NAME},
    authority=BLANK,
    authority_file=LOCAL,
    mirrors=MAPPING | {"additionalProperties": TEXT, "default": {}},
    plain_http=NAMES,
)
CATALOG = fields(
    image=GIVEN,
    url=GIVEN,
    preset=one_of(*PRESETS),
    path=LOCAL,
    content=GIVEN,
    filename=NAME,
    priority=NUMBER | _default(Catalog, "priority"),
    poll_minutes=NUMBER | _default(Catalog, "poll_minutes"),
)
BUNDLE = fields(digest=NAME, path=LOCAL, content=GIVEN, filename=NAME, teams=NAMES)
SINK = fields(
    team=BLANK,
    url=GIVEN,
    url_file=LOCAL,
    secret=GIVEN,
    secret_file=LOCAL,
    format=one_of(*SinkFormat.values) | {"default": SinkFormat.CLOUDEVENTS.value},
    **dict.fromkeys(FILTERS, NAMES),
)
EXTENSION = SCHEMA | {"properties": SCHEMA["properties"] | dict.fromkeys(REFERENCES["Extension"], LOCAL)}


def as_overlay(schema: Schema) -> Schema:
    """For a merge patch of it, in which anything may be left out, or be null."""
    overlay = {key: value for key, value in schema.items() if key not in ("required", "default")}
    if "properties" in schema:
        overlay["properties"] = {name: as_overlay(rule) for name, rule in schema["properties"].items()}
    return overlay | {"keeps_null": True}


def conformed(document: Any, schema: Schema) -> dict[str, Any]:
    """The document with the types that the schema wants. All that is wrong with its shape is reported at once."""
    typed: dict[str, Any] = _typed(document, schema)
    found = jsonschema.Draft202012Validator(schema).iter_errors(typed)
    errors = (error for error in found if error.instance is not None or not error.schema.get("keeps_null"))
    if problems := dict.fromkeys(problem for error in errors for problem in _problems(error)):
        raise InputError(*problems)
    return typed


def _typed(value: Any, schema: Schema) -> Any:
    """A client sends unquoted scalars as text, since only the schema knows that `1.10` is no number."""
    if isinstance(value, str) and schema.get("type") in ("boolean", "integer"):
        return resolve(value)
    if isinstance(value, list) and "items" in schema:
        return [_typed(item, schema["items"]) for item in value]
    if isinstance(value, dict) and "properties" in schema:
        known = schema["properties"]
        nulls = {
            key for key, item in value.items() if item is None and key in known and not known[key].get("keeps_null")
        }
        given = {key: item for key, item in value.items() if key not in nulls}
        cleared: dict[str, Any] = {key: {} for key in nulls if known[key].get("writeOnly")}
        return {key: _typed(item, known.get(key, {})) for key, item in given.items()} | cleared
    return value


def _problems(error: Any) -> Iterator[str]:
    explained = explain(error)
    if error.validator == "not":
        explained = iter([(list(error.path), "The server reads no file. Use `leastwise apply`, or send the content.")])
    elif error.validator == "minLength":
        explained = iter([(list(error.path), "Is empty.")])
    elif error.validator_value == "string" and isinstance(error.instance, int | float):
        explained = iter([(list(error.path), "Must be text. Put it in quotes.")])
    for path, message in explained:
        yield f"{'.'.join(map(str, path))}: {message}"
