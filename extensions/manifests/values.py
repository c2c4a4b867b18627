"""JSON values: copies, comparisons, content digests, and merge patches (RFC 7386)."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, cast

Value = TypeVar("Value")


def copied(value: Value) -> Value:
    """`deepcopy` takes four times as long, which shows in a bundle's megabytes of schemas."""
    if isinstance(value, dict):
        copy: Any = {key: item if type(item) is str else copied(item) for key, item in value.items()}
    elif isinstance(value, list):
        copy = [copied(item) for item in value]
    else:
        return value
    return cast("Value", copy)


def same(one: Any, other: Any) -> bool:
    """Equal as JSON. Python takes 1 and true for equal, and neither Helm nor Kubernetes tells 1 from 1.0."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(item, other[key]) for key, item in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)


def dotted_paths(mapping: Mapping[str, Any]) -> Iterator[str]:
    """The way to each value that is no mapping with keys. A dot within a key is escaped, as for Helm's `--set`."""
    for key, item in sorted(mapping.items()):
        step = key.replace(".", r"\.")
        yield from (f"{step}.{rest}" for rest in dotted_paths(item)) if item and isinstance(item, dict) else [step]


def overridden(base: Mapping[str, Any], over: Mapping[str, Any]) -> dict[str, Any]:
    """The part of `base` that is lost where `over` is merged over it."""
    lost = {}
    for key in base.keys() & over.keys():
        if not (isinstance(base[key], dict) and isinstance(over[key], dict)):
            lost[key] = base[key]
        elif inner := overridden(base[key], over[key]):
            lost[key] = inner
    return lost


def digest(value: Any) -> str:
    canonical = json.dumps(value, sort_keys=True, separators=(",", ":"), check_circular=False)
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"


def merge_patch(target: Any, patch: Any) -> Any:
    """A patched copy of `target`. A null removes its key, and a list replaces the whole list."""
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for key, value in patch.items():
        if value is None:
            merged.pop(key, None)
        else:
            merged[key] = merge_patch(merged.get(key), value)
    return merged
