"""From a document to the declarations that it stands for."""

import copy
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from extensions.actions.gitops import olm
from extensions.actions.gitops.documents import API_VERSION, Declaration
from extensions.actions.gitops.kinds import KINDS
from extensions.actions.gitops.schemas import NAME, TEXT, conformed, fields
from extensions.errors import InputError


def declarations_in(document: dict[str, Any], place: str) -> list[Declaration]:
    name = document.get("kind")
    if not isinstance(name, str) or name not in (*KINDS, *olm.SPECS):
        raise InputError(_unknown_kind(name))
    version = API_VERSION if name in KINDS else olm.API_VERSION
    if document.get("apiVersion") != version:
        raise InputError(f"apiVersion: Must be {version} for the kind {name}.")
    if name in olm.SPECS:
        return olm.translate(document, place)
    kind = KINDS[name]
    metadata = fields(*(key for key in kind.lookups if key != "cluster"), **dict.fromkeys(kind.lookups, NAME))
    schema = fields("metadata", apiVersion=TEXT, kind=TEXT, metadata=metadata, spec=kind.schema)
    document = conformed(document | {"spec": {} if document.get("spec") is None else document["spec"]}, schema)
    defaults = {field: rule["default"] for field, rule in kind.schema["properties"].items() if "default" in rule}
    return [Declaration(place, name, document["metadata"], copy.deepcopy(defaults) | document["spec"])]


def _unknown_kind(name: object) -> str:
    known = [*KINDS, *olm.SPECS]
    if not isinstance(name, str):
        return f"kind: Must be one of {', '.join(known)}."
    return f"kind: {name[:100]} is unknown. {_nearest(name[:100], known)}"


def _nearest(name: str, known: Iterable[str]) -> str:
    spellings = {kind.lower(): kind for kind in known}
    if nearest := get_close_matches(name.lower(), spellings, n=1):
        return f"Did you mean {spellings[nearest[0]]}?"
    return f"The kinds are {', '.join(spellings.values())}."
