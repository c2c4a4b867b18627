"""Saving and deleting, as every action does it."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import ForeignKey, Model
from psycopg.errors import UniqueViolation

from extensions.actions.actors import name_of
from extensions.actions.errors import ConflictError
from extensions.actions.locks import lock
from extensions.events.recording import record_deleted
from extensions.models.base import Record

NAMED_AT_MOST = 5


def check_fields(record: Record) -> None:
    """The database decides on names and references, since a look beforehand would lose a race."""
    relations = (field for field in record._meta.fields if isinstance(field, ForeignKey))
    given = [it.name for it in relations if getattr(record, it.attname) or it.get_cached_value(record, None)]
    record.full_clean(exclude=given, validate_unique=False, validate_constraints=False)


def save_checked(record: Record) -> None:
    check_fields(record)
    try:
        with transaction.atomic():
            record.save(force_update=not record._state.adding)  # or Django would bring back a deleted row
    except IntegrityError as error:
        if not isinstance(error.__cause__, UniqueViolation):
            raise
        raise ConflictError(f"The {record._meta.verbose_name} {record} is registered already.") from None


@transaction.atomic
def delete_unless_used(user: User, record: Record, dependents: Iterable[Model]) -> None:
    """Give the dependents unread, as a queryset, so that none can be added between the look and the deletion."""
    lock(record, to_delete=True)
    names = [f"{dependent._meta.verbose_name} {dependent}" for dependent in dependents]
    if names:
        more = f" and {len(names) - NAMED_AT_MOST} more" if len(names) > NAMED_AT_MOST else ""
        raise ConflictError(f"{record} is still used by {', '.join(names[:NAMED_AT_MOST])}{more}.")
    record_deleted(record, name_of(user))
    record.delete()
