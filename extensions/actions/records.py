"""Saving and deleting, as every action does it."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Model

from extensions.actions.errors import ConflictError
from extensions.events.changes import record_deleted
from extensions.models.base import Record

NAMED_AT_MOST = 5


def save_checked(record: Record) -> None:
    record.full_clean(validate_unique=False, validate_constraints=False)
    try:
        with transaction.atomic():
            record.save()
    except IntegrityError:  # the database decides, since a look beforehand would lose a race
        raise ConflictError(f"The {record._meta.verbose_name} {record} is registered already.") from None


def delete_unless_used(user: User, record: Record, dependents: Iterable[Model]) -> None:
    names = [f"{dependent._meta.verbose_name} {dependent}" for dependent in dependents]
    if names:
        more = f" and {len(names) - NAMED_AT_MOST} more" if len(names) > NAMED_AT_MOST else ""
        raise ConflictError(f"{record} is still used by {', '.join(names[:NAMED_AT_MOST])}{more}.")
    record_deleted(record, user.username)
    record.delete()
