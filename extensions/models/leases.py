"""Which watcher processes are alive, and which of them watches each cluster."""

from django.db import models

from extensions.models.clusters import Cluster


class Heartbeat(models.Model):
    watcher = models.UUIDField(primary_key=True)
    alive_until = models.DateTimeField()

    def __str__(self) -> str:
        return f"Watcher {self.watcher}"


class ClusterLease(models.Model):
    """It holds for as long as its watcher's heartbeat does."""

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True, related_name="watch_lease")
    watcher = models.UUIDField()

    def __str__(self) -> str:
        return f"Lease on {self.cluster}"
