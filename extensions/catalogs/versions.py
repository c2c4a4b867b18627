"""Semantic versions as OLM orders them, and three grammars for ranges: its users', its catalogs', and Helm's."""

import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Self

from extensions.errors import InputError

MAX_VERSION_LENGTH = 128
NUMBER = r"0|[1-9][0-9]*"
_IDENTIFIER = rf"(?:{NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
IDENTIFIERS = rf"{_IDENTIFIER}(?:\.{_IDENTIFIER})*"
BUILD = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*"

_VERSION = re.compile(rf"v?({NUMBER})\.({NUMBER})\.({NUMBER})(?:-({IDENTIFIERS}))?(?:\+({BUILD}))?")
_MAX_RELEASE_LENGTH = 20

Identifiers = tuple[tuple[bool, int, str], ...]
Precedence = tuple[tuple[int, ...], bool, Identifiers]

MAX_USER_LENGTH = 64
MAX_CATALOG_LENGTH = 1024

_SUFFIX = rf"(?:-(?P<prerelease>{IDENTIFIERS}))?(?:\+{BUILD})?"
_PART = rf"(?:{NUMBER}|[xX*])"
_USER_TERM = re.compile(rf"(?P<sign>[<>]=?|=[<>]?|!=|~>?|\^|)v?(?P<parts>{_PART}(?:\.{_PART}){{0,2}}){_SUFFIX}")
_CATALOG_PARTS = rf"(?:{NUMBER})\.(?:x(?:\.x)?|(?:{NUMBER})\.(?:{NUMBER}|x))"
_CATALOG_TERM = re.compile(rf"(?P<sign>[<>=!]=?|)v?(?P<parts>{_CATALOG_PARTS}){_SUFFIX}")
_SPACE_AFTER_SIGN = re.compile(r"(?<=[<>=!~^])\s+(?=[0-9vxX*])")
# Helm takes what OLM takes from users, and these besides.
_LOOSE_VERSION = re.compile(r"v?([0-9]+)(?:\.([0-9]+))?(?:\.([0-9]+))?([-+].*)?")
_HYPHEN_RANGE = re.compile(r"(?<![^\s,|])(v?[0-9xX*][^\s,|]*)\s+-\s+(?=v?[0-9xX*])")
_NUMBERS = re.compile(r"(?<![\w.+-])v?[0-9][0-9xX*.]*")
_ANY_VERSION = re.compile(r"~>?\s*v?0\.0\.0(?![0-9])")
_SYNONYMS = {"": "=", "==": "=", "!": "!=", "=>": ">=", "=<": "<=", "~>": "~"}


@dataclass(frozen=True, order=True)
class Version:
    precedence: Precedence = field(repr=False)  # all that a range looks at
    release: Identifiers = field(repr=False)
    text: str = field(compare=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _VERSION.fullmatch(text) if len(text) <= MAX_VERSION_LENGTH else None
        if not match:
            raise InputError(f"{text[:MAX_VERSION_LENGTH]!r} is not a semantic version, such as 1.2.3.")
        major, minor, patch, prerelease, build = match.groups("")
        is_release = len(build) <= _MAX_RELEASE_LENGTH and re.fullmatch(IDENTIFIERS, build)
        numbers = (int(major), int(minor), int(patch))
        return cls(precedence_of(numbers, prerelease), _identifiers(build) if is_release else (), text)

    @classmethod
    def of_chart(cls, text: str) -> Self | None:
        """As Helm reads it, which takes 1.2 for 1.2.0, and 2024.01.5 for 2024.1.5. None where it is no version."""
        if len(text) > MAX_VERSION_LENGTH or not (match := _LOOSE_VERSION.fullmatch(text)):
            return None
        *numbers, suffix = match.groups("")
        with suppress(InputError):
            return replace(cls.parse(".".join(str(int(number or 0)) for number in numbers) + suffix), text=text)
        return None

    @property
    def is_prerelease(self) -> bool:
        return not self.precedence[1]

    def __str__(self) -> str:
        return self.text


def is_one_version(text: str) -> bool:
    """Whether a range is a version written in full, so that nothing newer can match it."""
    return bool(_VERSION.fullmatch(text))


def precedence_of(numbers: tuple[int, ...], prerelease: str = "") -> Precedence:
    return numbers, not prerelease, _identifiers(prerelease)


def _identifiers(text: str) -> Identifiers:
    """Numbers compare as numbers, and come before words."""
    return tuple((False, int(part), "") if part.isdigit() else (True, 0, part) for part in text.split(".") if part)


@dataclass(frozen=True)
class _Term:
    """A comparison with a span of versions, such as all of 1.2.x. With no ceiling, the span is one version."""

    sign: str
    floor: Precedence
    ceiling: Precedence | None
    names_prerelease: bool

    def holds(self, version: Precedence) -> bool:
        if version < self.floor:
            return self.sign in ("<", "<=", "!=")
        if version >= self.ceiling if self.ceiling else version > self.floor:
            return self.sign in (">", ">=", "!=")
        return self.sign in ("=", "<=", ">=", "~", "^")


@dataclass(frozen=True)
class Range:
    text: str
    alternatives: tuple[tuple[_Term, ...], ...] = field(repr=False)
    hides_prereleases: bool = field(repr=False)  # except from an alternative that names one

    def __contains__(self, version: Version) -> bool:
        is_hidden = self.hides_prereleases and version.is_prerelease
        return any(
            all(term.holds(version.precedence) for term in terms)
            for terms in self.alternatives
            if not is_hidden or any(term.names_prerelease for term in terms)
        )

    def __str__(self) -> str:
        return self.text


def parse_user_range(text: str) -> Range:
    """An extension's `version`, such as `^1.2` or `>=1.2, <2`."""
    if len(text) > MAX_USER_LENGTH:
        raise InputError(f"A version range has at most {MAX_USER_LENGTH} characters.")
    return _range(text, _user_terms(text), "1.2.x, ^1.2 or '>=1.2.3, <2'", hides_prereleases=True)


def parse_chart_range(text: str) -> Range:
    """The `version` of a chart or of its dependency, such as `^1.2` or `1.2 - 1.4`."""
    if len(text) > MAX_CATALOG_LENGTH:
        raise InputError(f"A version range has at most {MAX_CATALOG_LENGTH} characters.")
    plain = _NUMBERS.sub(lambda numbers: re.sub(r"(?<![0-9])0+(?=[0-9])", "", numbers[0]), text)
    plain = _ANY_VERSION.sub(">=0.0.0", _HYPHEN_RANGE.sub(r">=\1 <=", plain))
    return _range(text, _user_terms(plain), "1.2.x, ^1.2 or '1.2 - 1.4'", hides_prereleases=True)


def _user_terms(text: str) -> list[list[re.Match[str] | None]]:
    alternatives = _SPACE_AFTER_SIGN.sub("", text).split("||")
    return [[_USER_TERM.fullmatch(word) for word in re.split(r"\s*,\s*|\s+", part.strip())] for part in alternatives]


def parse_catalog_range(text: str) -> Range:
    """A `skipRange`, or the range of a dependency, such as `>=1.2.0 <2.0.0`."""
    if len(text) > MAX_CATALOG_LENGTH:
        raise InputError(f"A version range in a catalog has at most {MAX_CATALOG_LENGTH} characters.")
    alternatives = " ".join(_SPACE_AFTER_SIGN.sub("", text).split()).split(" || ")
    # OLM passes over a lone hyphen, so `1.0.0 - 2.0.0` asks for both at once.
    groups = [[_CATALOG_TERM.fullmatch(word) for word in part.split() if word != "-"] for part in alternatives]
    return _range(text, groups, "'>=1.2.3 <2.0.0'", hides_prereleases=False)


def _range(text: str, groups: list[list[re.Match[str] | None]], example: str, *, hides_prereleases: bool) -> Range:
    if not all(group and all(group) for group in groups):
        raise InputError(f"{text!r} is not a version range, such as {example}.")
    # For a user, 1.2.x ends before the prereleases of 1.3.0. In a catalog it takes them in.
    edge = "0" if hides_prereleases else ""
    return Range(text, tuple(tuple(_term(hit, edge) for hit in group if hit) for group in groups), hides_prereleases)


def _term(match: re.Match[str], edge: str) -> _Term:
    sign = _SYNONYMS.get(match["sign"], match["sign"])
    given = tuple(map(int, takewhile(str.isdigit, match["parts"].split("."))))
    prerelease = match["prerelease"] or ""
    floor = precedence_of(_padded(given), prerelease)
    if len(given) == 3 and sign not in ("~", "^"):
        return _Term(sign, floor, None, bool(prerelease))
    fixed = _fixed_numbers(sign, given)
    beyond = (*fixed[:-1], fixed[-1] + 1) if fixed else (2**64,)  # more than OLM can count
    return _Term(sign, floor, precedence_of(_padded(beyond), edge), bool(prerelease))


def _fixed_numbers(sign: str, given: tuple[int, ...]) -> tuple[int, ...]:
    """The leading numbers that every version of the span shares."""
    if sign == "~":
        return given[:2]
    if sign == "^":
        return next((given[: index + 1] for index, number in enumerate(given) if number), given)
    return given


def _padded(numbers: tuple[int, ...]) -> tuple[int, ...]:
    return (*numbers, 0, 0, 0)[:3]
