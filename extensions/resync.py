"""How often an extension gets a pass though nothing has woken it."""

import random
from collections.abc import Collection
from datetime import timedelta

from django.db.models import F
from django.db.models.functions import Now

from extensions.models import Extension, Reason

# A resync is for what no watch shows: the account, its rights, certificates, and the opening of a maintenance window.
SHORTEST_SECONDS = 600
LONGEST_SECONDS = 7200
SECONDS_PER_EXTENSION = 3  # so that up to the longest interval, a cluster's resyncs do not grow with it


def resync_seconds(cluster_id: int) -> float:
    """For a healthy extension that has no maintenance windows."""
    size = Extension.objects.filter(cluster=cluster_id).count()
    return min(max(size * SECONDS_PER_EXTENSION, SHORTEST_SECONDS), LONGEST_SECONDS)


def jittered(seconds: float) -> timedelta:
    """Rows that were made together should not stay in step."""
    return timedelta(seconds=seconds * random.uniform(0.8, 1))  # noqa: S311


def call_off_polls(cluster_id: int, extension_ids: Collection[int]) -> None:
    """For extensions whose first watches have opened. One that is due, or in a pass, is left to that pass."""
    resting = Extension.objects.filter(
        pk__in=extension_ids, reason=Reason.HEALTHY, maintenance_windows=[], lease=None, due_at__gt=Now()
    )
    if waiting := list(resting.values_list("pk", flat=True)):
        seconds = resync_seconds(cluster_id)
        for pk in waiting:
            Extension.objects.filter(pk=pk).update(due_at=F("reconciled_at") + jittered(seconds))
