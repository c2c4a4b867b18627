"""One pass per extension at a time. Times come from the database, so workers' clocks do not matter."""

import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from django.conf import settings
from django.db import Error, connection, transaction
from django.db.models import Case, F, QuerySet, TextField, Value, When
from django.db.models.functions import Least, Now

from extensions.models import Extension
from extensions.wake import DUE, dispatch_on_commit

RENEWALS_PER_TERM = 3


class LeaseLostError(Exception):
    """Another worker has taken over, so this one must write nothing more."""


def term() -> timedelta:
    return timedelta(seconds=settings.LEASTWISE_LEASE_SECONDS)


@dataclass(frozen=True)
class Lease:
    extension_id: int
    token: uuid.UUID

    @classmethod
    def claim(cls, extension_id: int) -> Self | None:
        """None where the extension is not due, or another pass has it. That pass will see a later wake-up."""
        token = uuid.uuid4()
        claimed = Extension.objects.filter(DUE, pk=extension_id).update(
            lease=token, leased_until=Now() + term(), due_at=None, sent_at=None
        )
        return cls(extension_id, token) if claimed else None

    @contextmanager
    def renewed(self) -> Iterator[None]:
        """Keep the lease for as long as this process runs. So a pass may be long, and a dead one is soon missed."""
        done = threading.Event()
        threading.Thread(target=self._renew_until, args=[done], name="lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def check(self) -> None:
        """Call before each write to a cluster: a worker may have been frozen past its lease."""
        if not self._held().exists():
            raise LeaseLostError

    @contextmanager
    def holding(self) -> Iterator[None]:
        """A transaction during which nobody can take the lease over."""
        with transaction.atomic():
            if not self._held().select_for_update(no_key=True).exists():
                raise LeaseLostError
            yield

    def update(self, extension: Extension, **fields: Any) -> None:
        """Write only these columns, since people change the others while a pass runs."""
        if not self._held().update(**fields):
            raise LeaseLostError
        for name, value in fields.items():
            setattr(extension, name, value)

    def release(self, delay: timedelta) -> None:
        unless_woken = Case(When(due_at=None, then=Value("")), default=F("request_id"), output_field=TextField())
        self._held().update(
            lease=None, leased_until=None, due_at=Least("due_at", Now() + delay), request_id=unless_woken
        )
        dispatch_on_commit()

    def _renew_until(self, done: threading.Event) -> None:
        while not done.wait(term().total_seconds() / RENEWALS_PER_TERM):
            with suppress(Error):  # the next attempt may still be in time
                self._held().update(leased_until=Now() + term())
            connection.close()

    def _held(self) -> QuerySet[Extension]:
        return Extension.objects.filter(pk=self.extension_id, lease=self.token, leased_until__gte=Now())
