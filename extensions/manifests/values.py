"""JSON values: copies, content digests, and merge patches (RFC 7386)."""

import hashlib
import json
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
