"""JSON merge patches (RFC 7386)."""

from typing import Any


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
