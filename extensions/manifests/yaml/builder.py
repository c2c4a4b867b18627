"""Builds plain values from libyaml's parser, by Kubernetes' rules and within limits.

The types that Kubernetes gives to unquoted scalars match neither YAML 1.1 nor YAML 1.2.
"""

import base64
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from extensions.errors import InputError

MAX_DEPTH = 128
MAX_VALUES = 1_000_000
MAX_ALIAS_BYTES = 16 * 1024 * 1024

_VALUE_OVERHEAD = 64  # roughly what a copied value costs in memory, so that empty ones count too
_TAG = "tag:yaml.org,2002:"
_TAGGED_TYPES: dict[str, tuple[type, ...]] = {
    f"{_TAG}null": (type(None),),
    f"{_TAG}bool": (bool,),
    f"{_TAG}int": (int,),
    f"{_TAG}float": (int, float),
}

Scalar = str | int | float | bool | None


class Unquoted(str):
    """The text of a scalar that has yet to be given a type."""


def _spellings(value: Scalar, *words: str) -> dict[str, Scalar]:
    return {spelling: value for word in words for spelling in (word, word.title(), word.upper())}


_WORDS = {
    **_spellings(None, "", "~", "null"),
    **_spellings(True, "y", "yes", "on", "true"),
    **_spellings(False, "n", "no", "off", "false"),
    **_spellings(math.inf, ".inf", "+.inf"),
    **_spellings(-math.inf, "-.inf"),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_NUMBER_STARTS = frozenset("+-.0123456789")
_PREFIXED_INTEGER = re.compile(r"[-+]?0([xX][0-9a-fA-F]+|[oO][0-7]+|[bB][01]+)")
_SIGN_AFTER_PREFIX = re.compile(r"0b[-+][01]+")
_OCTAL = re.compile(r"[-+]?0[0-7]*")
_DECIMAL = re.compile(r"[-+]?[1-9][0-9]{0,19}")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_INT64 = range(-(2**63), 2**63)
_INT64_OR_UINT64 = range(-(2**63), 2**64)


def resolve(text: str) -> Scalar:
    """The value of an unquoted scalar. Dates and times stay strings."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] not in _NUMBER_STARTS or text.startswith("._"):
        return text
    digits = text.replace("_", "")
    integer = _integer(digits)
    if integer is not None and integer in _INT64_OR_UINT64:
        return integer if integer in _INT64 else float(integer)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return simplest(number)
    return text


def simplest(number: float) -> int | float:
    """A whole number as an integer: on its way through JSON, 1.0 becomes 1."""
    return int(number) if number.is_integer() and int(number) in _INT64 else number


def _integer(digits: str) -> int | None:
    if _OCTAL.fullmatch(digits):
        return int(digits, 8)
    if _DECIMAL.fullmatch(digits) or _PREFIXED_INTEGER.fullmatch(digits):
        return int(digits, 0)
    if _SIGN_AFTER_PREFIX.fullmatch(digits):
        return int(digits.partition("b")[2], 2)
    return None


@dataclass
class Budget:
    """What has been read so far. The files of a bundle share one, so that the limits hold for their sum."""

    values: int = 0
    alias_bytes: int = 0

    def has_room_for(self, values: int) -> bool:
        return self.values + values <= MAX_VALUES

    @property
    def is_spent(self) -> bool:
        return self.values > MAX_VALUES or self.alias_bytes > MAX_ALIAS_BYTES


class Builder:
    """Reads one stream. Its messages give a line and never a value, which might be a credential."""

    def __init__(self, text: str, source: str, budget: Budget, *, verbatim: bool = False) -> None:
        self._verbatim = verbatim
        self._next: Callable[[], Any] = yaml.CSafeLoader(text).get_event
        self._source = source
        self._anchors: dict[str, Any] = {}
        self._budget = budget

    def documents(self) -> Iterator[Any]:
        for event in iter(self._next, None):
            if isinstance(event, yaml.DocumentStartEvent):
                self._anchors.clear()
                yield self._value(self._next(), 0)

    def _value(self, event: Any, depth: int) -> Any:
        self._budget.values += 1
        if depth > MAX_DEPTH:
            raise self._too_deep(event)
        if self._budget.values > MAX_VALUES:
            raise self._refusal(event, f"the input holds more than {MAX_VALUES:,} values in all")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(depth + 1)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._sequence(depth + 1)
        else:
            return self._alias(event, depth)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _sequence(self, depth: int) -> list[Any]:
        items = []
        while not isinstance(event := self._next(), yaml.SequenceEndEvent):
            items.append(self._value(event, depth))
        return items

    def _mapping(self, depth: int) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        written = set()
        while not isinstance(event := self._next(), yaml.MappingEndEvent):
            key = self._value(event, depth)
            value = self._value(self._next(), depth)
            if key == "<<" and _is_merge(event):
                self._merge(event, value, mapping)
                continue
            name = key if type(key) is str else self._key(event, key)
            if self._verbatim:
                if name in written:
                    raise self._refusal(event, "this key is repeated (is a '---' missing between two documents?)")
                written.add(name)
            mapping[name] = value
        return mapping

    def _merge(self, event: Any, value: Any, mapping: dict[str, Any]) -> None:
        # Unlike in the YAML specification, a merge overrides the keys written before it.
        for merged in reversed(value) if isinstance(value, list) else [value]:
            if not isinstance(merged, dict):
                raise self._refusal(event, "'<<' merges only a mapping or a list of mappings")
            mapping.update(merged)

    def _key(self, event: Any, key: Any) -> str:
        if isinstance(key, bool):
            return str(key).lower()
        if isinstance(key, str | int | float):
            return str(key)
        raise self._refusal(event, "a key must be text, a number or a boolean (is this an unfilled template?)")

    def _scalar(self, event: Any) -> Scalar:
        if event.tag:
            value = self._tagged(event)
        elif event.style:
            return str(event.value)
        else:
            value = resolve(event.value)
        if self._verbatim and not event.tag and value is not None:
            return Unquoted(event.value)
        if isinstance(value, float) and not math.isfinite(value):
            raise self._refusal(event, "Kubernetes accepts only finite numbers; quote the value if it is text")
        return value

    def _tagged(self, event: Any) -> Scalar:
        if event.tag == f"{_TAG}binary":
            try:
                return base64.b64decode("".join(event.value.split()), validate=True).decode(errors="replace")
            except ValueError:
                raise self._refusal(event, "a !!binary value must be base64") from None
        if event.tag not in _TAGGED_TYPES:
            return str(event.value)
        value = resolve(event.value)
        if type(value) not in _TAGGED_TYPES[event.tag]:
            raise self._refusal(event, f"the value is not a valid !!{event.tag.removeprefix(_TAG)}")
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._refusal(event, "an alias names no earlier anchor; quote a value that starts with '*'")
        return self._copy(event, self._anchors[event.anchor], depth)

    def _copy(self, event: Any, value: Any, depth: int) -> Any:
        """An alias is a copy, so that changing one object never changes another."""
        if depth > MAX_DEPTH:
            raise self._too_deep(event)
        self._budget.alias_bytes += _VALUE_OVERHEAD + (len(value) if isinstance(value, str) else 0)
        if self._budget.alias_bytes > MAX_ALIAS_BYTES:
            raise self._refusal(event, f"aliases expand to more than {MAX_ALIAS_BYTES // 2**20} MiB in all")
        if isinstance(value, dict):
            return {self._copy(event, key, depth): self._copy(event, item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self._copy(event, item, depth + 1) for item in value]
        return value

    def _too_deep(self, event: Any) -> InputError:
        return self._refusal(event, f"values are nested more than {MAX_DEPTH} levels deep")

    def _refusal(self, event: Any, cause: str) -> InputError:
        return InputError(f"{self._source}, line {event.start_mark.line + 1}: {cause}.")


def _is_merge(event: Any) -> bool:
    return isinstance(event, yaml.ScalarEvent) and (event.implicit[0] or event.tag == f"{_TAG}merge")
