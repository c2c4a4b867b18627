"""When an extension gets a pass: at once if something wakes it, and otherwise at its next resync."""

from collections.abc import Collection

from django.db.models import F, QuerySet
from django.db.models.functions import Now
from structlog.contextvars import get_contextvars

from extensions.jobs.dispatch import make_due
from extensions.jobs.kinds import PASSES
from extensions.models import Extension, Reason
from extensions.models.jobs import jittered
from extensions.models.status import RESYNC_SECONDS

LONGEST_RESYNC_SECONDS = 7200
SECONDS_PER_EXTENSION = 3  # so that up to the longest interval, a cluster's resyncs do not grow with it


def wake(extensions: QuerySet[Extension], *, sighted: bool = False) -> None:
    """Make these extensions due now. `sighted` says that a watch saw one of their objects change."""
    # On the row, since the message for its pass may be sent by another process.
    cause = {"request_id": request_id} if (request_id := get_contextvars().get("request_id")) else {}
    make_due(PASSES, extensions, **cause, **({"sighted_at": Now()} if sighted else {}))


def wake_one(extension_id: int) -> None:
    wake(Extension.objects.filter(pk=extension_id))


def resync_seconds(cluster_id: int) -> float:
    """For a healthy extension that has no maintenance windows."""
    size = Extension.objects.filter(cluster=cluster_id).count()
    return min(max(size * SECONDS_PER_EXTENSION, RESYNC_SECONDS), LONGEST_RESYNC_SECONDS)


def call_off_polls(cluster_id: int, extension_ids: Collection[int]) -> None:
    """For extensions whose first watches have opened. One that is due, or in a pass, is left to that pass."""
    resting = Extension.objects.filter(
        pk__in=extension_ids, reason=Reason.HEALTHY, maintenance_windows=[], lease=None, due_at__gt=Now()
    )
    if waiting := list(resting.values_list("pk", flat=True)):
        seconds = resync_seconds(cluster_id)
        for pk in waiting:
            Extension.objects.filter(pk=pk).update(due_at=F("reconciled_at") + jittered(seconds))
