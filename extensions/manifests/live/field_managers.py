"""Reads `managedFields`: which tool last wrote which field. It never names a person."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from extensions.manifests.paths import NAMING_FIELDS, Path, is_under
from extensions.manifests.values import digest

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


def held_paths(metadata: dict[str, Any]) -> tuple[list[Path], list[Path]]:
    """Ours, and those of all others. `*` stands for an entry that is known by something other than its name."""
    ours: list[Path] = []
    theirs: list[Path] = []
    for entry in metadata.get("managedFields") or ():
        (ours if _is_ours(entry) else theirs).extend(_leaves(entry.get("fieldsV1") or {}, (), unnamed=("*",)))
    return ours, theirs


def in_version(metadata: dict[str, Any], api_version: str) -> dict[str, Any]:
    """With every manager's fields taken to be of this version, since the one that it wrote in may be gone."""
    entries = [entry | {"apiVersion": api_version} for entry in metadata.get("managedFields") or ()]
    return metadata | {"managedFields": entries}


def without_own_updates(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    """The `managedFields`, less the entries that our patches leave beside that of our applies."""
    return [entry for entry in metadata["managedFields"] if _is_ours(entry) or entry.get("manager") != FIELD_MANAGER]


def _is_ours(entry: dict[str, Any]) -> bool:
    return (entry.get("manager"), entry["operation"]) == (FIELD_MANAGER, "Apply")


def _leaves(fields: dict[str, Any], path: Path, unnamed: Path = ()) -> Iterator[Path]:
    if not fields:
        yield path
    for key, inner in fields.items():
        if key.startswith("f:"):
            yield from _leaves(inner, (*path, key[2:]), unnamed)
        elif key.startswith("k:") and (
            names := [name for field in NAMING_FIELDS if (name := json.loads(key[2:]).get(field))]
        ):
            yield from _leaves(inner, (*path, str(names[0])), unnamed)
        elif key != ".":  # an entry that paths cannot name stands for its whole list
            yield (*path, *unnamed)
