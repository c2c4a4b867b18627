"""When catalogs are refreshed and images pulled, and which worker may do it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Generic, Self, TypeVar

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Least
from django.utils import timezone

from extensions.models import Catalog, Extension, Pull
from extensions.wake import PULL, REFRESH, send, wake

REFRESH_TIME = timedelta(minutes=20)
PULL_TIME = timedelta(minutes=5)
RESEND_AFTER = timedelta(seconds=15)

Row = TypeVar("Row", Catalog, Pull)


class ClaimLostError(Exception):
    """The row is gone, or another worker has it, so this one must write nothing more."""


@dataclass(frozen=True)
class Claim(Generic[Row]):
    """A lease on a row. Its end also tells it from any later one."""

    held: QuerySet[Row]

    @classmethod
    def take(cls, rows: QuerySet[Row], term: timedelta) -> Self | None:
        now = timezone.now()
        if not rows.filter(_due(now)).update(leased_until=now + term, due_at=None, sent_at=None):
            return None
        return cls(rows.filter(leased_until=now + term))

    def read(self) -> Row:
        if not (row := self.held.first()):
            raise ClaimLostError
        return row

    @contextmanager
    def holding(self) -> Iterator[Row]:
        """A transaction during which nobody can take the row over."""
        with transaction.atomic():
            if not (row := self.held.select_for_update(no_key=True).first()):
                raise ClaimLostError
            yield row


def refresh_soon(catalogs: QuerySet[Catalog]) -> None:
    ids, now = list(catalogs.values_list("pk", flat=True)), timezone.now()
    Catalog.objects.filter(pk__in=ids).update(due_at=Least("due_at", now), sent_at=now)
    send(REFRESH, ids)


def wake_subscribers() -> None:
    """Any catalog may now have, or lack, what an extension that names a package is after."""
    wake(Extension.objects.filter(source__has_key="package"))


def sweep_pulls() -> None:
    _sweep(Catalog.objects.all(), REFRESH)
    _sweep(Pull.objects.all(), PULL)


@transaction.atomic
def _sweep(rows: QuerySet[Row], task: str) -> None:
    now = timezone.now()
    unsent = rows.filter(_due(now), Q(sent_at=None) | Q(sent_at__lt=now - RESEND_AFTER)).order_by("due_at")
    if ids := list(unsent.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)):
        rows.filter(pk__in=ids).update(sent_at=now)
        send(task, ids)


def _due(now: datetime) -> Q:
    return Q(leased_until=None, due_at__lte=now) | Q(leased_until__lt=now)
