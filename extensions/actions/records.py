"""Locking, saving and deleting, as every action does it.

Locks last until the transaction ends, and are taken in one order: people, a Git folder, a cluster, what is registered
on it, a set, extensions.
"""

from collections.abc import Iterable
from typing import TypeVar

from django.contrib.auth.models import Group, User
from django.db import IntegrityError, connection, transaction
from django.db.models import ForeignKey, Model
from django.http import Http404
from psycopg.errors import UniqueViolation

from extensions.actions.access import name_of, require_use
from extensions.actions.errors import ConflictError, StaleError
from extensions.events.recording import record_deleted
from extensions.models import Extension, ServiceAccount, TargetNamespace
from extensions.models.base import Record

Row = TypeVar("Row", bound=Model)

NAMED_AT_MOST = 5


def lock(row: Row, *, to_delete: bool = False) -> Row:
    """The row as it is now, or its model's `DoesNotExist`. With `to_delete`, nothing can begin to refer to it."""
    if isinstance(row, User | Group):
        lock_people()
    elif isinstance(row, ServiceAccount | TargetNamespace):
        lock(row.cluster)  # as a change of an extension does, which is checked against both
    return type(row)._base_manager.select_for_update(no_key=not to_delete).get(pk=row.pk)


def locked(user: User, extension: Extension, if_generation: int | None = None) -> Extension:
    """The row as it is now, held until the transaction ends, for a person who may change it."""
    current = Extension.objects.select_for_update(no_key=True).filter(pk=extension.pk).first()
    if not current:
        raise Http404("No such extension.")
    require_use(user, current.service_account)
    if if_generation not in (None, current.generation):
        raise StaleError(f"{current} has changed since you read it: its generation is now {current.generation}.")
    return current


def lock_people() -> None:
    """Users and teams change one at a time: no row could stand for a name that is free, or the last administrator."""
    lock_name("people")


def lock_name(name: str) -> None:
    """For a rule that no constraint holds, about rows that may not exist yet."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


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
