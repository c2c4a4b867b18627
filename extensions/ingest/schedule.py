"""When catalogs are refreshed and images pulled, and which worker may do it."""

import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Generic, Self, TypeVar

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Least, Now
from django.utils import timezone

from extensions.ingest.fairness import Job, next_jobs
from extensions.models import Catalog, Extension, Pull
from extensions.wake import PULL, REFRESH, send, wake

REFRESH_TIME = timedelta(minutes=20)
PULL_TIME = timedelta(minutes=5)
RESEND_AFTER = timedelta(seconds=15)
RENEWALS_PER_TERM = 3
STALL_SECONDS = 2.5
STALL_COUNTS_FOR = timedelta(minutes=30)  # longer than any back-off
SWEEP_LOCK = 0x4C57_5055  # any number that no other advisory lock has

Row = TypeVar("Row", Catalog, Pull)


class ClaimLostError(Exception):
    """The row is gone, or another worker has it, so this one must write nothing more."""


@dataclass(frozen=True)
class Claim(Generic[Row]):
    """A lease on a row."""

    held: QuerySet[Row]
    begun: float = field(default_factory=time.monotonic)

    @classmethod
    def take(cls, rows: QuerySet[Row]) -> Self | None:
        token = uuid.uuid4()
        if not rows.filter(_due()).update(lease=token, leased_until=Now() + _term(), due_at=None, sent_at=None):
            return None
        return cls(rows.filter(lease=token, leased_until__isnull=False))

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """Keep the lease while this process works. So the work may be long, and a dead worker is soon missed."""
        done = threading.Event()
        threading.Thread(target=self._renew_until, args=[done], name="claim", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def stalled_at(self) -> datetime | None:
        """For an attempt that has failed. A prompt refusal, such as of a mistyped tag, says nothing of the host."""
        return timezone.now() if time.monotonic() - self.begun >= STALL_SECONDS else None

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

    def _renew_until(self, done: threading.Event) -> None:
        while not done.wait(_term().total_seconds() / RENEWALS_PER_TERM):
            with suppress(Error):  # the next attempt may still be in time
                self.held.update(leased_until=Now() + _term())
            connection.close()


def refresh_soon(catalogs: QuerySet[Catalog]) -> None:
    Catalog.objects.filter(pk__in=catalogs.values("pk")).update(due_at=Least("due_at", timezone.now()))
    transaction.on_commit(sweep_pulls, robust=True)


def wake_subscribers() -> None:
    """Any catalog may now have, or lack, what an extension that names a package is after."""
    wake(Extension.objects.filter(source__has_key="package"))


def sweep_pulls() -> list[Job]:
    """Send what may go next. Any number of processes may sweep at once."""
    now = timezone.now()
    is_sent = Q(sent_at__gte=now - RESEND_AFTER)
    if not any(model.objects.filter(_due(), ~is_sent).exists() for model in (Catalog, Pull)):
        return []
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [SWEEP_LOCK])
        if not cursor.fetchone()[0]:
            return []
        chosen = next_jobs(
            waiting=_jobs(_due() & ~is_sent),
            under_way=_jobs(Q(leased_until__gte=Now()) | (_due() & is_sent)),
            stalled=_jobs(Q(stalled_at__gte=now - STALL_COUNTS_FOR)),
        )
        return [job for job in chosen if _send(job, now)]


def _jobs(condition: Q) -> list[Job]:
    pulls = Pull.objects.filter(condition).only("reference", "stalled_at")
    catalogs = Catalog.objects.filter(condition).only("image", "url", "stalled_at")
    return [*pulls.order_by("due_at"), *catalogs.order_by("due_at")]


def _send(job: Job, now: datetime) -> bool:
    row = type(job).objects.filter(_due(), pk=job.pk)
    if not row.select_for_update(skip_locked=True, no_key=True).exists():
        return False
    row.update(sent_at=now)
    send(PULL if isinstance(job, Pull) else REFRESH, [job.pk])
    return True


def _due() -> Q:
    return Q(leased_until=None, due_at__lte=timezone.now()) | Q(leased_until__lt=Now())


def _term() -> timedelta:
    return timedelta(seconds=settings.LEASTWISE_LEASE_SECONDS)
