"""Paths into objects: JSON pointers in which a list's entries go by their names, and `*` is any one step."""

from collections import Counter
from typing import Any, Final

Path = tuple[str, ...]
ABSENT: Final = object()
NAMING_FIELDS = ("mountPath", "name")  # one volume can be mounted twice


def pointer(path: Path) -> str:
    return "".join(f"/{step.replace('~', '~0').replace('/', '~1')}" for step in path)


def parse_pointer(text: str) -> Path:
    return tuple(step.replace("~1", "/").replace("~0", "~") for step in text.split("/")[1:])


def is_under(path: Path, pattern: Path) -> bool:
    return len(pattern) <= len(path) and all(wanted in ("*", step) for wanted, step in zip(pattern, path, strict=False))


def children(value: Any) -> dict[str, Any] | None:
    """What lies one step below. None for a scalar, and for a list whose entries have no names."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list) and all(isinstance(entry, dict) for entry in value):
        for field in NAMING_FIELDS:
            if all(isinstance(entry.get(field), str) for entry in value):
                return _by_name(value, field)
    return None


def _by_name(entries: list[dict[str, Any]], field: str) -> dict[str, Any]:
    """Kubernetes lets some names repeat. The second goes by NAME#2."""
    named, seen = {}, Counter[str]()
    for entry in entries:
        seen[name := entry[field]] += 1
        named[name if seen[name] == 1 else f"{name}#{seen[name]}"] = entry
    return named


def value_at(value: Any, path: Path) -> Any:
    for step in path:
        value = (children(value) or {}).get(step, ABSENT)
    return value


def grafted(target: Any, source: Any, pattern: Path) -> Any:
    """A copy of `target` in which what it has at `pattern` is as in `source`, or gone if `source` lacks it."""
    if not pattern:
        return source
    if (own := children(target)) is None:
        return target
    theirs = children(source) or {}
    result = {
        step: grafted(inner, theirs.get(step, ABSENT), pattern[1:]) if pattern[0] in ("*", step) else inner
        for step, inner in own.items()
    }
    result = {step: inner for step, inner in result.items() if inner is not ABSENT}
    return list(result.values()) if isinstance(target, list) else result


def without(target: Any, pattern: Path) -> Any:
    return grafted(target, ABSENT, pattern)
