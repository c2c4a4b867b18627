"""Moving stored credentials to the first encryption key."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.apps import apps
from django.conf import settings
from django.db import transaction

from extensions.events.recording import record
from extensions.models.base import Subject
from extensions.models.fields import SEALED_PREFIX, cipher


@dataclass
class Rotation:
    resealed: int = 0
    current: int = 0
    unopened: list[str] = field(default_factory=list)


def reseal() -> Rotation:
    """It may run beside the other roles, and be cut short: each value is replaced by itself."""
    rotation = Rotation()
    for model, column in sealed_columns():
        for pk in model._base_manager.exclude(**{column: ""}).values_list("pk", flat=True):
            with transaction.atomic():  # so that a credential which is replaced meanwhile is not put back
                row = model._base_manager.filter(pk=pk)
                if sealed := row.select_for_update(no_key=True).values_list(column, flat=True).first():
                    _reseal(row, column, sealed, rotation)
    if rotation.resealed:
        message = f"Stored credentials were sealed with a new key: {rotation.resealed}."
        record(Subject("EncryptionKey", "leastwise"), "KeyRotated", message, evidence=True)
    return rotation


def sealed_columns() -> Iterator[tuple[Any, str]]:
    for model in apps.get_models():
        if not model._meta.proxy:
            yield from ((model, it.name) for it in model._meta.fields if it.name.startswith(SEALED_PREFIX))


def _reseal(row: Any, column: str, sealed: str, rotation: Rotation) -> None:
    if opens(Fernet(settings.LEASTWISE_ENCRYPTION_KEYS[0]), sealed):
        rotation.current += 1
    elif opens(cipher(), sealed):
        rotation.resealed += row.update(**{column: cipher().rotate(sealed).decode()})
    else:
        rotation.unopened.append(f"{row.model._meta.verbose_name} {row.get()}")


def opens(keys: Fernet | MultiFernet, sealed: str) -> bool:
    try:
        keys.decrypt(sealed)
    except (InvalidToken, ValueError):
        return False
    return True
