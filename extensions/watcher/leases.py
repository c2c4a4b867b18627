"""Splitting the clusters among watchers. A brief overlap is harmless, since a watcher only wakes."""

from contextlib import suppress
from datetime import timedelta
from uuid import UUID

from django.db import IntegrityError
from django.db.models.functions import Now

from extensions.models import Cluster
from extensions.models.drift import ClusterLease, Heartbeat

LEASE_TIME = timedelta(seconds=10)


def take_share(watcher: UUID) -> list[Cluster]:
    """Renew this watcher's leases, and give up or take clusters until it has its share.

    No lock is held between statements, so a watcher that hangs holds up no other.
    """
    if not Heartbeat.objects.filter(watcher=watcher).update(alive_until=Now() + LEASE_TIME):
        Heartbeat.objects.create(watcher=watcher, alive_until=Now() + LEASE_TIME)
    Heartbeat.objects.filter(alive_until__lt=Now()).delete()
    alive = sorted({watcher, *Heartbeat.objects.values_list("watcher", flat=True)})
    holders = dict(Cluster.objects.values_list("pk", "watch_lease__watcher"))

    each, left_over = divmod(len(holders), len(alive))
    share = each + (alive.index(watcher) < left_over)
    held = [pk for pk, holder in holders.items() if holder == watcher]
    if surplus := held[share:]:
        ClusterLease.objects.filter(watcher=watcher, cluster__in=surplus).delete()
    elif free := [pk for pk, holder in holders.items() if holder not in alive][: share - len(held)]:
        _claim(watcher, free)
    return list(Cluster.objects.filter(watch_lease__watcher=watcher))


def resign(watcher: UUID) -> None:
    """Let the others take over at once."""
    Heartbeat.objects.filter(watcher=watcher).delete()


def live_watchers() -> int:
    return Heartbeat.objects.filter(alive_until__gte=Now()).count()


def _claim(watcher: UUID, cluster_ids: list[int]) -> None:
    ClusterLease.objects.exclude(watcher__in=Heartbeat.objects.values("watcher")).delete()
    leases = [ClusterLease(cluster_id=pk, watcher=watcher) for pk in cluster_ids]
    with suppress(IntegrityError):  # a cluster was deleted meanwhile, and the next round takes the rest
        ClusterLease.objects.bulk_create(leases, ignore_conflicts=True)
