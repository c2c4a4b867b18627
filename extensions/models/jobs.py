"""The columns that make a table a queue. The rows say what is due, and a message only saves waiting for the sweep."""

import random
from dataclasses import dataclass
from datetime import timedelta

from django.db import models


@dataclass(frozen=True)
class BackOff:
    """The bounds of the wait before another attempt, in seconds."""

    first: float
    longest: float

    def after(self, failures: int) -> timedelta:
        """It doubles with each failure in a row."""
        return self.bounded(self.first * 2 ** min(max(failures - 1, 0), 20))

    def bounded(self, seconds: float) -> timedelta:
        return timedelta(seconds=min(max(seconds, self.first), self.longest))


def jittered(seconds: float) -> timedelta:
    """Rows that were made together should not stay in step."""
    return timedelta(seconds=seconds * random.uniform(0.8, 1))  # noqa: S311


class Leasable(models.Model):
    """A row that one worker at a time works on. Each subclass says when, with a `due_at` of its own."""

    sent_at = models.DateTimeField(null=True, blank=True, editable=False, db_index=True)
    lease = models.UUIDField(null=True, blank=True, editable=False)
    leased_until = models.DateTimeField(null=True, blank=True, editable=False, db_index=True)

    class Meta:
        abstract = True


class Job(Leasable):
    """A row that is due when it is asked for, and whose failures are counted."""

    BACK_OFF = BackOff(10, 900)
    LANE_FIELDS: tuple[str, ...] = ()  # those that `lane` reads
    HAS_OWN_LANE = False  # for work that takes minutes, which the rest for the same host should not queue behind

    due_at = models.DateTimeField(null=True, blank=True, editable=False, db_index=True)
    stalled_at = models.DateTimeField(
        null=True, blank=True, editable=False, db_index=True, help_text="Set if the last attempt was slow to fail."
    )
    failures = models.PositiveIntegerField(default=0, editable=False, help_text="In a row.")

    class Meta:
        abstract = True

    @property
    def back_off(self) -> timedelta:
        return self.BACK_OFF.after(self.failures)

    @property
    def lane(self) -> str:
        """What the work waits on, such as a host. Rows of one lane go one at a time."""
        return ""
