"""Base64, in which Secrets hold their values and templates pass them on."""

import base64
import re
from contextlib import suppress

BYTES = "latin-1"  # any bytes as text, and back
SHORTEST_ENCODED = 8  # a shorter word may decode to text by chance


def encoded(text: str) -> str:
    return base64.b64encode(text.encode(BYTES)).decode()


def decoded(text: str) -> str | None:
    """None for what is not base64."""
    with suppress(ValueError):
        return base64.b64decode(text.replace("\n", ""), validate=True).decode(BYTES)
    return None


def is_encoded_text(text: str) -> bool:
    return re.fullmatch(rf"[\s -~]{{{SHORTEST_ENCODED},}}", decoded(text) or "", re.ASCII) is not None
