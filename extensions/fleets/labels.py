"""A cluster's labels, and selectors over them as `kubectl -l` takes them."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from string import whitespace  # ASCII's alone, or a pasted no-break space would select every cluster

from extensions.errors import InputError, printable
from extensions.manifests.objects import is_subdomain
from extensions.rbac.selectors import Requirement, Selector

MOST_LABELS = 64
LONGEST_SELECTOR = 1000

_NAME = re.compile(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?")
_NAME_RULE = "at most 63 letters, digits and . _ -, and begins and ends with a letter or a digit"
_COMMA_BETWEEN_REQUIREMENTS = re.compile(r",(?![^()]*\))")
_WORD = r"[^\s=!<>(),]"
_EXISTENCE = re.compile(rf"(!?)\s*({_WORD}+)", re.ASCII)
_EQUALITY = re.compile(rf"({_WORD}+)\s*(!=|==?)\s*({_WORD}*)", re.ASCII)
_MEMBERSHIP = re.compile(rf"({_WORD}+)\s+(in|notin)\s*\(([^()]*)\)", re.ASCII)


def check_labels(labels: Mapping[str, str]) -> None:
    if len(labels) > MOST_LABELS:
        raise InputError(f"A cluster has at most {MOST_LABELS} labels.")
    for key, value in labels.items():
        _check_label(key, value)


def parse_labels(words: Iterable[str]) -> dict[str, str]:
    """Each word is `key=value`."""
    labels: dict[str, str] = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals:
            raise InputError(f"Cannot read “{printable(word[:100])}”. Write a label as key=value.")
        _check_label(key, value)
        if labels.setdefault(key, value) != value:
            raise InputError(f"The label {key} is given twice.")
    return labels


@lru_cache(maxsize=1024)  # a rollout holds each of its selectors to each cluster, again and again
def parse_selector(text: str) -> Selector:
    """An empty one selects every cluster."""
    if len(text) > LONGEST_SELECTOR:
        raise InputError(f"A selector has at most {LONGEST_SELECTOR} characters.")
    parts = _COMMA_BETWEEN_REQUIREMENTS.split(text) if text.strip(whitespace) else []
    return Selector(frozenset(_requirement(part.strip(whitespace)) for part in parts))


def _requirement(text: str) -> Requirement:
    if found := _EXISTENCE.fullmatch(text):
        key, operator, values = found[2], "DoesNotExist" if found[1] else "Exists", []
    elif found := _EQUALITY.fullmatch(text):
        key, operator, values = found[1], "NotIn" if found[2] == "!=" else "In", [found[3]]
    elif found := _MEMBERSHIP.fullmatch(text):
        key, operator = found[1], "In" if found[2] == "in" else "NotIn"
        values = [value.strip(whitespace) for value in found[3].split(",")]
    else:
        forms = "tier=main, tier!=main, tier in (canary, main), tier notin (lab), tier or !tier"
        raise InputError(f"Cannot read “{printable(text)}”. Write requirements such as {forms}, with commas between.")
    for value in values or [""]:
        _check_label(key, value)
    return Requirement(key, operator, frozenset(values))


def _check_label(key: str, value: str) -> None:
    prefix, slash, name = key.rpartition("/")
    if not _NAME.fullmatch(name) or (slash and not is_subdomain(prefix)):
        raise InputError(f"“{printable(key[:100])}” is no label key. After any `example.com/`, a key has {_NAME_RULE}.")
    if value and not _NAME.fullmatch(value):
        raise InputError(f"“{printable(value[:100])}” is no value for the label {key}. A value has {_NAME_RULE}.")
