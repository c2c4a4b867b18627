"""Whether a cluster answers. The watcher asks, so that no worker has to wait for one that does not."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from extensions.events.recording import record
from extensions.jobs.wake import wake
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.errors import KubeError, ThrottledError, UnreachableError
from extensions.models import Cluster, Reason
from extensions.models.jobs import BackOff
from extensions.watcher.rounds import Rounds

PROBE_SECONDS = 15
IN_AN_OUTAGE = BackOff(0.5, PROBE_SECONDS)
OUTAGE_SHARE = 0.1  # each wait is this share of the time that the outage has lasted
PROBE_PATIENCE_SECONDS = 10


class _Finding(NamedTuple):
    cluster: Cluster  # as it was when the probe began
    trouble: str  # empty where it answered


class Probe:
    """A first silence, met here or by a worker, raises a doubt. Only a second makes it an outage."""

    def __init__(self) -> None:
        self._rounds = Rounds[_Finding]("probes")
        self._last_at = float("-inf")

    def tend(self, cluster: Cluster, now: float) -> None:
        if self._rounds.is_under_way:
            return
        if (finding := self._rounds.collect()) and _note(*finding):
            cluster = Cluster.objects.filter(pk=cluster.pk).first() or cluster
        if cluster.has_credential and now >= self._last_at + _rest_seconds(cluster):
            self._last_at = now
            self._rounds.start(partial(_ask, cluster))


def _rest_seconds(cluster: Cluster) -> float:
    if not cluster.silent_since:
        return PROBE_SECONDS
    lasted = (timezone.now() - cluster.silent_since).total_seconds()
    return IN_AN_OUTAGE.bounded(lasted * OUTAGE_SHARE).total_seconds()


def _ask(cluster: Cluster) -> _Finding:
    try:
        ControlPlaneClient(replace(cluster.endpoint(), patience=PROBE_PATIENCE_SECONDS), "leastwise probe").version()
    except KubeError as error:
        if isinstance(error, UnreachableError) and not isinstance(error, ThrottledError):
            return _Finding(cluster, str(error))
    return _Finding(cluster, "")


def _note(cluster: Cluster, trouble: str) -> bool:
    """Whether there was anything to write."""
    if trouble == cluster.outage and bool(trouble) == bool(cluster.silent_since):
        return False
    # Empty once a person has replaced the connection, or another watcher has been quicker.
    same = ("server", "sealed_credential", "silent_since", "outage")
    row = Cluster.objects.filter(pk=cluster.pk, **{column: getattr(cluster, column) for column in same})
    if not trouble:
        _end_silence(cluster, row)
    elif cluster.silent_since:
        _note_outage(cluster, row, trouble)
    else:
        row.doubt()
    return True


@transaction.atomic
def _note_outage(cluster: Cluster, row: QuerySet[Cluster], trouble: str) -> None:
    """Its passes may go again, since they now fail at once."""
    if row.update(outage=trouble, retry_at=Now()) and not cluster.outage:
        record(cluster.subject, Reason.CLUSTER_UNREACHABLE, trouble, warning=True)


def _end_silence(cluster: Cluster, row: QuerySet[Cluster]) -> None:
    """Where a pass waits, the breaker is left half open for it to close: the workers may still not get through."""
    held_up = cluster.extensions.filter(Q(reason=Reason.CLUSTER_UNREACHABLE) | Q(due_at__lte=Now()))
    with transaction.atomic():
        if row.update(silent_since=None, outage="", retry_at=Now() if held_up.exists() else None) and cluster.outage:
            record(cluster.subject, "ClusterReachable", f"{cluster.server} answers again.")
    wake(held_up)
