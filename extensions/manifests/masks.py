"""Hiding secret and generated values, wherever in an object they have come to be."""

import base64
import json
import operator
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple, Self
from urllib.parse import quote_plus

from extensions.manifests.contents import MASK
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import Path, children

SHORTEST_SECRET = 4  # in running text, a shorter one would hide more words than secrets
LONGEST_WORD = 8  # a shorter one is not looked for inside other words

Steps = Sequence[str | int]


class Mask(NamedTuple):
    """One value of one object in a list of them."""

    position: int
    steps: Steps
    lines: Sequence[int] = ()  # with none, all of it


class Masked(str):
    """Reads as its mask, and compares as the value behind it. So a comparison sees a change that it cannot quote."""

    __slots__ = ("_hidden",)
    _hidden: Any

    def __new__(cls, hidden: Any, lines: Sequence[int] = ()) -> Self:
        shown = (MASK if number in lines else line for number, line in enumerate(str(hidden).split("\n")))
        self = super().__new__(cls, "\n".join(shown) if lines else MASK)
        self._hidden = hidden
        return self

    def __eq__(self, other: object) -> bool:
        return bool(self._hidden == (other._hidden if isinstance(other, Masked) else other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self._hidden)

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # a cache gets only the mask


def with_masks(manifests: Sequence[Manifest], masks: Iterable[Mask]) -> list[Manifest]:
    """It shares with the manifests whatever it does not hide."""
    shown = list(manifests)
    for position, steps, lines in masks:
        shown[position] = _masked_at(shown[position], steps, lines)
    return shown


def with_plain_masks(manifests: Sequence[Manifest], masks: Iterable[Mask]) -> list[Manifest]:
    """Each mask is only its text, and no longer compares as what it hides."""
    shown = with_masks(manifests, masks)
    return [each if each is real else json.loads(json.dumps(each)) for each, real in zip(shown, manifests, strict=True)]


def value_of(value: Any, steps: Steps) -> Any:
    """None where there is no such place."""
    with suppress(LookupError, TypeError):
        return reduce(operator.getitem, steps, value)
    return None


def hidden_texts(manifests: Sequence[Manifest], masks: Iterable[Mask]) -> Iterator[str]:
    for position, steps, lines in masks:
        value = value_of(manifests[position], steps)
        yield from (value.split("\n")[number].strip() for number in lines) if lines else [str(value)]


def hidden_paths(manifests: Sequence[Manifest], masks: Iterable[Mask], key: ObjectKey) -> Iterator[Path]:
    """Of one object, as drift names them: by an entry's name, and no further than a list that has no names."""
    for position, steps, _ in masks:
        value, path = manifests[position], []
        if ObjectKey.of(value) == key:
            for step in steps:
                if (inside := children(value)) is None:
                    break
                path.append(step if isinstance(step, str) else list(inside)[step])
                value = inside[path[-1]]
            yield tuple(path)


def texts_in(value: Any) -> Iterator[str]:
    """Every text and number at the ends of a JSON value."""
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def spellings(secrets: Iterable[str]) -> list[str]:
    """As a template or a server would quote them. The longest come first, since one may hold another."""
    texts = {text for secret in secrets for text in (secret, *map(str.strip, secret.split("\n")))}
    forms = {form for text in texts if len(text) >= SHORTEST_SECRET for form in _forms(text)}
    return sorted(forms, key=len, reverse=True)


def redacted(message: str, secrets: Iterable[str]) -> str:
    for spelling in spellings(secrets) if message else ():
        if spelling in message:
            is_wordlike = len(spelling) < LONGEST_WORD
            message = (
                re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", MASK, message)
                if is_wordlike
                else message.replace(spelling, MASK)
            )
    return message


def _forms(text: str) -> tuple[str, ...]:
    return text, json.dumps(text, ensure_ascii=False)[1:-1], quote_plus(text), base64.b64encode(text.encode()).decode()


def _masked_at(value: Any, steps: Steps, lines: Sequence[int]) -> Any:
    if not steps:
        return Masked(value, lines)
    copy = value.copy()
    copy[steps[0]] = _masked_at(value[steps[0]], steps[1:], lines)
    return copy
