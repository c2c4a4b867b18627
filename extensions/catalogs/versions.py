"""Semantic versions, ordered as OLM orders them: build metadata can number the releases of one version."""

import re
from dataclasses import dataclass, field
from typing import Self

from extensions.errors import InputError

MAX_LENGTH = 128
NUMBER = r"0|[1-9][0-9]*"
_IDENTIFIER = rf"(?:{NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
IDENTIFIERS = rf"{_IDENTIFIER}(?:\.{_IDENTIFIER})*"
BUILD = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"

_VERSION = re.compile(rf"v?({NUMBER})\.({NUMBER})\.({NUMBER})(?:-({IDENTIFIERS}))?(?:\+({BUILD}))?")
_MAX_RELEASE_LENGTH = 20

Identifiers = tuple[tuple[bool, int, str], ...]
Precedence = tuple[tuple[int, ...], bool, Identifiers]


@dataclass(frozen=True, order=True)
class Version:
    precedence: Precedence = field(repr=False)  # all that a range looks at
    release: Identifiers = field(repr=False)
    text: str = field(compare=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _VERSION.fullmatch(text) if len(text) <= MAX_LENGTH else None
        if not match:
            raise InputError(f"{text[:MAX_LENGTH]!r} is not a semantic version, such as 1.2.3.")
        major, minor, patch, prerelease, build = match.groups("")
        is_release = len(build) <= _MAX_RELEASE_LENGTH and re.fullmatch(IDENTIFIERS, build)
        numbers = (int(major), int(minor), int(patch))
        return cls(precedence_of(numbers, prerelease), _identifiers(build) if is_release else (), text)

    @property
    def is_prerelease(self) -> bool:
        return not self.precedence[1]

    def __str__(self) -> str:
        return self.text


def precedence_of(numbers: tuple[int, ...], prerelease: str = "") -> Precedence:
    return numbers, not prerelease, _identifiers(prerelease)


def _identifiers(text: str) -> Identifiers:
    """Numbers compare as numbers, and come before words."""
    return tuple((False, int(part), "") if part.isdigit() else (True, 0, part) for part in text.split(".") if part)
