"""What a change waits for once it has its approval and its grant. Neither a repair nor a rollback waits."""

from django.utils import timezone

from extensions.models import Extension, Reason, Revision
from extensions.models.status import Halt
from extensions.reconcile.context import Desired, Pass
from extensions.windows import next_opening


def await_window(run: Pass, desired: Desired) -> None:
    extension, revision, now = run.extension, desired.revision, timezone.now()
    if not extension.hold_all_changes or not _may_wait(extension, revision):
        return
    if (opening := next_opening(extension.maintenance_windows, now)) > now:
        waits = f"Revision {revision.number} ({revision.title}) waits for the maintenance window"
        raise Halt(Reason.AWAITING_WINDOW, f"{waits} at {opening:%Y-%m-%d %H:%M} UTC.")


def _may_wait(extension: Extension, revision: Revision) -> bool:
    return not revision.rollback_of and not extension.has_begun(revision)
