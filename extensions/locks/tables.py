"""Reads a lock's tables back, so that a person can be told how two of them differ."""

import json
from collections.abc import Iterable
from typing import Any

from extensions.locks.pins import ANY, LIST, MAP, NOTHING, OPAQUE, TEXT
from extensions.locks.policy import Place
from extensions.manifests.diffs import Change, shown
from extensions.manifests.objects import ObjectKey
from extensions.manifests.paths import ABSENT, Path

MOST_SHOWN = 20

_WORDS = {ANY: "(anything)", TEXT: "(any text)", OPAQUE: "(any word or key)"}


def described(place: Place) -> str:
    """As kubectl takes it."""
    resource = ".".join(filter(None, (place.plural, place.group)))
    return f"{resource} {'/'.join(filter(None, (place.namespace, place.name)))}"


def table_changes(place: Place, earlier: Iterable[str], table: str) -> list[str]:
    """From the most similar of the earlier tables. Empty where only the order of a list, or the like, differs."""
    new = _pins(table)
    changes = min((_changes(_pins(each), new) for each in earlier), key=len, default=[])
    key = ObjectKey(place.group, "Secret" if place.plural == "secrets" else "", place.namespace, place.name)
    fields = (shown(change, key) for change in changes[:MOST_SHOWN])
    lines = [f"{each['path']}: {each['from'] or '(absent)'} -> {each['to'] or '(absent)'}" for each in fields]
    return lines + [f"and {len(changes) - MOST_SHOWN} more"] * (len(changes) > MOST_SHOWN)


def _changes(old: dict[Path, list[str]], new: dict[Path, list[str]]) -> list[Change]:
    differing = sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    changes = (Change(path, _value(old.get(path)), _value(new.get(path))) for path in differing)
    # A new container brings every default along, and nobody chose those.
    optional = {
        path for side, other in ((old, new), (new, old)) for path in side.keys() - other if _may_lack(side[path])
    }
    return [change for change in changes if change.before != change.after and change.path not in optional]


def _may_lack(tokens: list[str]) -> bool:
    return ANY not in tokens and not NOTHING.isdisjoint(tokens)


def _pins(table: str) -> dict[Path, list[str]]:
    """The tokens that pass at each path. A table may be forged, and one that cannot be read has none."""
    found: dict[Path, list[str]] = {}
    above: list[Path] = []
    try:
        for level in json.loads(table):
            above = [(*above[int(node["in"][0])], str(node["in"][1])) if above else () for node in level]
            for path, node in zip(above, level, strict=True):
                found |= {(*path, name[1:]): list(map(str, node[name])) for name in node if name.startswith("/")}
    except (LookupError, TypeError, ValueError):
        return {}
    return found


def _value(tokens: list[str] | None) -> Any:
    values = [_scalar(token) for token in tokens or () if token not in (MAP, LIST, *NOTHING)]
    return values if values[1:] else next(iter(values), ABSENT)


def _scalar(token: str) -> Any:
    if token.startswith("="):
        return token[1:]
    try:
        return json.loads(token)
    except ValueError:
        return _WORDS.get(token, token)
