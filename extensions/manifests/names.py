"""Kubernetes' rules for names (DNS-1123)."""

import re

from extensions.errors import InputError

MAX_LABEL_LENGTH = 63
MAX_SUBDOMAIN_LENGTH = 253

_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")


def is_label(value: str) -> bool:
    return len(value) <= MAX_LABEL_LENGTH and _LABEL.fullmatch(value) is not None


def is_subdomain(value: str) -> bool:
    return len(value) <= MAX_SUBDOMAIN_LENGTH and all(_LABEL.fullmatch(part) for part in value.split("."))


def check_label(value: str, what: str) -> None:
    """Refuses a value that could not name a namespace. `what` opens the message, as in "The namespace"."""
    if not is_label(value):
        raise _invalid(value, what, MAX_LABEL_LENGTH, "lowercase letters, digits and '-'")


def check_subdomain(value: str, what: str) -> None:
    """Refuses a value that could not name a ServiceAccount or a Deployment."""
    if not is_subdomain(value):
        raise _invalid(value, what, MAX_SUBDOMAIN_LENGTH, "lowercase letters, digits, '-' and '.'")


def _invalid(value: str, what: str, limit: int, alphabet: str) -> InputError:
    shown = value if len(value) <= limit else f"{value[:limit]}..."
    return InputError(
        f"{what} {shown!r} is not a valid name: use at most {limit} {alphabet}, "
        "and start and end with a letter or a digit."
    )
