"""Columns for credentials, and for text that comes from outside."""

import json
import re
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.db import models

SEALED_PREFIX = "sealed_"  # of each column that holds the result of `seal`: it is how `rotate-key` finds them
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def cipher() -> MultiFernet:
    """The first key encrypts, and any of them decrypts."""
    return MultiFernet([Fernet(key) for key in settings.LEASTWISE_ENCRYPTION_KEYS])


def seal_bytes(data: bytes) -> str:
    return cipher().encrypt(data).decode()


def unseal_bytes(sealed: str) -> bytes:
    return cipher().decrypt(sealed)


def seal(values: dict[str, Any]) -> str:
    return seal_bytes(json.dumps(values).encode())


def unseal(sealed: str) -> dict[str, Any]:
    values: dict[str, Any] = json.loads(unseal_bytes(sealed))
    return values


def opens(keys: Fernet | MultiFernet, sealed: str) -> bool:
    try:
        keys.decrypt(sealed)
    except (InvalidToken, ValueError):
        return False
    return True


def storable(value: Any) -> Any:
    """Postgres refuses NUL and lone surrogates, which a bundle or a cluster's message may hold."""
    if isinstance(value, str):
        return UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, list | tuple):
        return [storable(item) for item in value]
    if isinstance(value, dict):
        return {storable(key): storable(item) for key, item in value.items()}
    return value


class ForeignTextField(models.TextField[str, str]):
    def get_prep_value(self, value: Any) -> Any:
        return storable(super().get_prep_value(value))


class ForeignJSONField(models.JSONField):
    def get_prep_value(self, value: Any) -> Any:
        return storable(super().get_prep_value(value))
