"""The types that Kubernetes gives to unquoted YAML scalars. They match neither YAML 1.1 nor YAML 1.2."""

import math
import re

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
