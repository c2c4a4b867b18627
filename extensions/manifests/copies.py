"""Copies of JSON values. `deepcopy` takes four times as long, which shows in a bundle's megabytes of schemas."""

from typing import Any, TypeVar, cast

Value = TypeVar("Value")


def copied(value: Value) -> Value:
    if isinstance(value, dict):
        copy: Any = {key: item if type(item) is str else copied(item) for key, item in value.items()}
    elif isinstance(value, list):
        copy = [copied(item) for item in value]
    else:
        return value
    return cast("Value", copy)
