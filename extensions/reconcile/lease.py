"""A pass's lease. It guards writes to a cluster, so it is lost once it has run out, even if nobody has taken over."""

import uuid
from datetime import timedelta
from typing import Any, Self

from django.db.models import Case, F, TextField, Value, When
from django.db.models.functions import Now

from extensions.jobs import leases
from extensions.jobs.dispatch import sweep_on_commit
from extensions.jobs.kinds import PASSES
from extensions.jobs.leases import LeaseLostError
from extensions.models import Extension


class PassLease(leases.Lease[Extension]):
    def __init__(self, extension_id: int, token: uuid.UUID) -> None:
        super().__init__(Extension.objects.filter(pk=extension_id, lease=token, leased_until__gte=Now()).only("pk"))
        self.extension_id, self.token = extension_id, token

    @classmethod
    def claim(cls, extension_id: int) -> Self | None:
        token = leases.acquire(Extension.objects.filter(pk=extension_id))
        return cls(extension_id, token) if token else None

    def update(self, extension: Extension, **fields: Any) -> None:
        """Write only these columns, since people change the others while a pass runs."""
        if not self.held.update(**fields):
            raise LeaseLostError
        for name, value in fields.items():
            setattr(extension, name, value)

    def release(self, delay: timedelta | None = None, **fields: Any) -> None:
        unless_woken = Case(When(due_at=None, then=Value("")), default=F("request_id"), output_field=TextField())
        super().release(delay, request_id=unless_woken, **fields)
        sweep_on_commit(PASSES)  # its place is free
