"""One pass per extension at a time. Times come from the database, so workers' clocks do not matter."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Least, Now

from extensions.models import Extension
from extensions.wake import RECONCILE, send

LEASE_TIME = timedelta(seconds=120)


class LeaseLostError(Exception):
    """Another worker has taken over, so this one must write nothing more."""


@dataclass(frozen=True)
class Lease:
    extension_id: int
    token: uuid.UUID

    @classmethod
    def claim(cls, extension_id: int) -> Self | None:
        """None where the extension is not due, or another pass has it. That pass will see a later wake-up."""
        token = uuid.uuid4()
        free = Q(lease=None, due_at__lte=Now()) | Q(leased_until__lt=Now())
        claimed = Extension.objects.filter(free, pk=extension_id).update(
            lease=token, leased_until=Now() + LEASE_TIME, due_at=None, sent_at=None
        )
        return cls(extension_id, token) if claimed else None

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
        self._held().update(lease=None, leased_until=None, due_at=Least("due_at", Now() + delay), sent_at=None)
        if Extension.objects.filter(pk=self.extension_id, due_at__lte=Now()).update(sent_at=Now()):
            send(RECONCILE, [self.extension_id])

    def _held(self) -> QuerySet[Extension]:
        return Extension.objects.filter(pk=self.extension_id, lease=self.token, leased_until__gte=Now())
