"""Reads `managedFields`: which tool last wrote which field. It never names a person."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from extensions.manifests.digests import digest
from extensions.manifests.paths import NAMING_FIELDS, Path, is_under

FIELD_MANAGER = "leastwise"


class Claim(NamedTuple):
    manager: str
    subresource: str
    path: Path


def own_fields_digest(metadata: dict[str, Any]) -> str:
    """Whoever edits or removes a field takes it out of our entry, so metadata alone reveals an edit."""
    return digest(list(filter(_is_ours, metadata.get("managedFields") or ())))


def others_claims(metadata: dict[str, Any]) -> list[Claim]:
    return [
        Claim(entry.get("manager", ""), entry.get("subresource", ""), path)
        for entry in metadata.get("managedFields") or ()
        if not _is_ours(entry) and entry.get("subresource") != "status"
        for path in _leaves(entry.get("fieldsV1") or {}, ())
        if path
    ]


def writers_of(path: Path, claims: list[Claim]) -> set[str]:
    """Those that hold the field, a part of it, or an atomic value that it lies in."""
    return {claim.manager for claim in claims if is_under(path, claim.path) or is_under(claim.path, path)} - {""}


def _is_ours(entry: dict[str, Any]) -> bool:
    return (entry.get("manager"), entry["operation"]) == (FIELD_MANAGER, "Apply")


def _leaves(fields: dict[str, Any], path: Path) -> Iterator[Path]:
    if not fields:
        yield path
    for key, inner in fields.items():
        if key.startswith("f:"):
            yield from _leaves(inner, (*path, key[2:]))
        elif key.startswith("k:") and (
            names := [name for field in NAMING_FIELDS if (name := json.loads(key[2:]).get(field))]
        ):
            yield from _leaves(inner, (*path, str(names[0])))
        elif key != ".":  # an entry that paths cannot name stands for its whole list
            yield path
