"""One worker per row at a time. Times come from the database, so workers' clocks do not matter."""

import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any, Generic, Self, TypeVar

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Least, Now
from django.utils import timezone

from extensions.models.jobs import Leasable

# Its time has come and no worker has it, or its worker has died.
DUE = Q(leased_until=None, due_at__lte=Now()) | Q(leased_until__lt=Now())
# A leased row has no due time, unless something has asked for it again meanwhile.
BEGUN: Mapping[str, Any] = {"due_at": None}
RENEWALS_PER_TERM = 3
STALL_SECONDS = 2.5

Row = TypeVar("Row", bound=Leasable)


class LeaseLostError(Exception):
    """The row is gone, or another worker has taken over, so this one must write nothing more."""


def term() -> timedelta:
    return timedelta(seconds=settings.LEASTWISE_LEASE_SECONDS)


def acquire(
    rows: QuerySet[Row], fixed_term: timedelta | None = None, changes: Mapping[str, Any] = BEGUN
) -> uuid.UUID | None:
    """The token of a new lease. None where the row is not due, or is taken: its worker will see a later wake-up."""
    token, ends = uuid.uuid4(), Now() + (fixed_term or term())
    return token if rows.filter(DUE).update(lease=token, leased_until=ends, sent_at=None, **changes) else None


@dataclass(eq=False)
class Lease(Generic[Row]):
    held: QuerySet[Row]  # the row, for as long as it is this worker's
    begun: float = field(default_factory=time.monotonic)
    fixed_term: timedelta | None = None

    @classmethod
    def take(
        cls, rows: QuerySet[Row], fixed_term: timedelta | None = None, changes: Mapping[str, Any] = BEGUN
    ) -> Self | None:
        token = acquire(rows, fixed_term, changes)
        return cls(rows.filter(lease=token, leased_until__isnull=False), fixed_term=fixed_term) if token else None

    @contextmanager
    def running(self) -> Iterator[None]:
        """Around the work, which ends quietly if the lease is lost. After any other error, the lease runs out."""
        with suppress(LeaseLostError), nullcontext() if self.fixed_term else self.renewed():
            yield

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """Keep the lease while this process works. So the work may be long, and a dead worker is soon missed."""
        done = threading.Event()
        threading.Thread(target=self._renew_until, args=[done], name="lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def check(self) -> None:
        """Call before each write outside the database: a worker may have been frozen past its lease."""
        if not self.held.exists():
            raise LeaseLostError

    def read(self, *related: str) -> Row:
        return _found(self.held.select_related(*related) if related else self.held)

    @contextmanager
    def holding(self) -> Iterator[Row]:
        """A transaction during which nobody can take the row over."""
        with transaction.atomic():
            yield _found(self.held.select_for_update(no_key=True))

    def release(self, delay: timedelta | None = None, **fields: Any) -> None:
        """Write these columns and let go. The row is due again after `delay`, or sooner if it was asked for."""
        if delay is not None:
            fields["due_at"] = Least("due_at", Now() + delay)
        self.held.update(lease=None, leased_until=None, sent_at=None, **fields)  # a message meanwhile found it taken

    def stalled_at(self) -> datetime | None:
        """For an attempt that has failed. A prompt refusal, such as of a mistyped tag, says nothing of the host."""
        return timezone.now() if time.monotonic() - self.begun >= STALL_SECONDS else None

    def _renew_until(self, done: threading.Event) -> None:
        while not done.wait(term().total_seconds() / RENEWALS_PER_TERM):
            with suppress(Error):  # the next attempt may still be in time
                self.held.update(leased_until=Now() + term())
            connection.close()


def _found(held: QuerySet[Row]) -> Row:
    if not (row := held.first()):
        raise LeaseLostError
    return row
