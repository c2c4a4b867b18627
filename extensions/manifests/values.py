"""JSON values: copies, digests, merge patches (RFC 7386), and Kubernetes' quantities such as `500m` and `1.5Gi`."""

import hashlib
import json
import re
from decimal import Decimal
from typing import Any, TypeVar, cast

Value = TypeVar("Value")

QUANTITY = re.compile(r"([+-]?(?:\d{1,30}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][+-]?\d{1,3})?)([numkMGTPE]?|[KMGTPE]i)")
FACTORS = {
    **{suffix: Decimal(1000) ** power for power, suffix in enumerate([*"num", "", *"kMGTPE"], start=-3)},
    **{f"{suffix}i": Decimal(1024) ** power for power, suffix in enumerate("KMGTPE", start=1)},
}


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


def quantity(value: Any) -> Decimal | None:
    """None for a value that is no quantity."""
    found = QUANTITY.fullmatch(str(value))
    return Decimal(found[1]) * FACTORS[found[2]] if found else None


def exceeds(value: Any, other: Any) -> bool:
    return (quantity(value) or 0) > (quantity(other) or 0)
