"""The locks that actions hold until their transaction ends.

They are taken in one order: people, a cluster, what is registered on it, its extensions.
"""

from typing import TypeVar

from django.contrib.auth.models import Group, User
from django.db import connection
from django.db.models import Model
from django.http import Http404

from extensions.actions.access import require_use
from extensions.actions.errors import StaleError
from extensions.models import Extension, ServiceAccount, TargetNamespace

Row = TypeVar("Row", bound=Model)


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
