"""The runs of a chart's hooks. They are rows, so that a worker can go on where another has died."""

from datetime import timedelta

from django.db import models
from django.utils import timezone

from extensions.manifests.objects import ObjectKey
from extensions.models.extensions import Extension
from extensions.models.fields import ForeignTextField
from extensions.models.revisions import Revision


class HookState(models.TextChoices):
    PENDING = "Pending"
    RUNNING = "Running"
    SUCCEEDED = "Succeeded"
    FAILED = "Failed"
    SKIPPED = "Skipped"


class HookRun(models.Model):
    """One hook of one revision, for one event."""

    extension = models.ForeignKey(Extension, models.CASCADE, related_name="hook_runs")
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="hook_runs")
    event = models.TextField(help_text="Such as pre-install.")
    position = models.PositiveIntegerField(help_text="Among the revision's hooks.")
    group = models.TextField(blank=True)
    kind = models.TextField()
    namespace = models.TextField(blank=True)
    name = models.TextField()

    state = models.TextField(choices=HookState, default=HookState.PENDING)
    message = ForeignTextField(blank=True, help_text="Why it failed, or why it was skipped.")
    attempt = models.PositiveIntegerField(default=1)
    started_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)
    skipped_by = models.TextField(blank=True)
    is_cleared = models.BooleanField(default=False, help_text="Its delete policy has been carried out.")

    class Meta:
        ordering = ("pk",)
        constraints = (models.UniqueConstraint(fields=("revision", "event", "position"), name="one_run_per_hook"),)

    def __str__(self) -> str:
        return f"{self.event} hook {self.key}"

    @property
    def key(self) -> ObjectKey:
        return ObjectKey(self.group, self.kind, self.namespace, self.name)

    @property
    def is_done(self) -> bool:
        return self.state in (HookState.SUCCEEDED, HookState.SKIPPED)

    def is_overdue(self, extension: Extension) -> bool:
        deadline = timedelta(minutes=extension.progress_deadline_minutes)
        return self.started_at is not None and timezone.now() - self.started_at > deadline

    @property
    def holds_up(self) -> bool:
        """Whether the extension waits for it now, so that it can be retried or skipped."""
        extension = self.extension
        is_current = self.revision_id in (extension.target_revision_id, extension.applied_revision_id)
        is_stuck = self.state == HookState.PENDING and bool(self.message)
        is_open = is_stuck or self.state in (HookState.RUNNING, HookState.FAILED)
        return is_open and is_current and self.event.endswith("-delete") == bool(extension.deleted_at)
