"""Finding all that is sealed, and moving it to the first encryption key. One value is in memory at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from cryptography.fernet import Fernet
from django.apps import apps
from django.conf import settings
from django.db import transaction

from extensions.events.recording import record
from extensions.models.base import Subject
from extensions.models.fields import SEALED_PREFIX, cipher, opens


@dataclass
class Rotation:
    resealed: int = 0
    current: int = 0
    unopened: list[str] = field(default_factory=list)


def reseal() -> Rotation:
    """It may run beside the other roles, and be cut short: each value is replaced by itself."""
    rotation = Rotation()
    for row, column in sealed_rows():
        with transaction.atomic():  # so that a credential which is replaced meanwhile is not put back
            if sealed := row.select_for_update(no_key=True).values_list(column, flat=True).first():
                _reseal(row, column, sealed, rotation)
    if rotation.resealed:
        message = f"Stored credentials, values and files were sealed with a new key: {rotation.resealed}."
        record(Subject("EncryptionKey", "leastwise"), "KeyRotated", message, evidence=True)
    return rotation


def sealed_columns() -> Iterator[tuple[Any, str]]:
    for model in apps.get_models():
        if not model._meta.proxy:
            yield from ((model, it.name) for it in model._meta.fields if it.name.startswith(SEALED_PREFIX))


def sealed_rows() -> Iterator[tuple[Any, str]]:
    """For each sealed value, a query of its one row, and its column."""
    for model, column in sealed_columns():
        for pk in model._base_manager.exclude(**{column: ""}).order_by("pk").values_list("pk", flat=True):
            yield model._base_manager.filter(pk=pk), column


def holder_of(row: Any, column: str) -> str:
    return f"{row.model._meta.verbose_name} {row.defer(column).first()}"


def _reseal(row: Any, column: str, sealed: str, rotation: Rotation) -> None:
    if opens(Fernet(settings.LEASTWISE_ENCRYPTION_KEYS[0]), sealed):
        rotation.current += 1
    elif opens(cipher(), sealed):
        rotation.resealed += row.update(**{column: cipher().rotate(sealed).decode()})
    else:
        rotation.unopened.append(holder_of(row, column))
