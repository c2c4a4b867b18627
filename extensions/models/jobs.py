"""Rows that the pull workers work off. As with passes, the rows say what is due, and a message only saves waiting."""

from datetime import timedelta

from django.db import models

FIRST_RETRY = timedelta(seconds=10)
LAST_RETRY = timedelta(minutes=15)


class Job(models.Model):
    due_at = models.DateTimeField(null=True, blank=True, editable=False, db_index=True)
    sent_at = models.DateTimeField(null=True, blank=True, editable=False)
    lease = models.UUIDField(null=True, blank=True, editable=False)
    leased_until = models.DateTimeField(null=True, blank=True, editable=False, db_index=True)
    stalled_at = models.DateTimeField(
        null=True, blank=True, editable=False, db_index=True, help_text="Set if the last attempt was slow to fail."
    )
    failures = models.PositiveIntegerField(default=0, editable=False, help_text="In a row.")

    class Meta:
        abstract = True

    @property
    def back_off(self) -> timedelta:
        return min(FIRST_RETRY * (1 << min(max(self.failures - 1, 0), 10)), LAST_RETRY)
