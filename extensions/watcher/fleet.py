"""The watches of one cluster, kept in step with its extensions."""

import time
from collections.abc import Callable, Collection

from extensions.models import Cluster
from extensions.rbac.objects import Account
from extensions.watcher.observations import Observations
from extensions.watcher.plan import make_plan
from extensions.watcher.sightings import Sighting
from extensions.watcher.targets import Demands, Target
from extensions.watcher.watch import Link, Watch

CONNECTION = ("in_cluster", "server", "authority", "tls_server_name", "sealed_credential")


class Fleet:
    def __init__(self, cluster: Cluster, report: Callable[[Sighting], None]) -> None:
        self._link = Link(cluster, report)
        self._demands = Demands(cluster.pk)
        self._observations = Observations(cluster.pk)
        self._watches: dict[Target, Watch] = {}
        self._fingerprint: str | None = None

    def tend(self, cluster: Cluster, audited: Collection[Account]) -> None:
        """Follow the cluster's settings, and retry what is due. `audited` accounts have other rights than before."""
        before, self._link.cluster = self._link.cluster, cluster
        if any(getattr(cluster, column) != getattr(before, column) for column in CONNECTION):
            self.stop()  # an open watch would go on under the old credential
        if cluster.watch_budget != before.watch_budget:
            self._link.plan_is_stale.set()
        now = time.monotonic()
        for target, watch in self._watches.items():
            if target.account in audited:
                watch.hurry()
            watch.tend(now)

    def align(self, fingerprint: str) -> None:
        """Start and stop watches. It does nothing where nothing has changed."""
        if fingerprint != self._fingerprint:
            self._demands.refresh()
            self._fingerprint = fingerprint
        elif not self._link.plan_is_stale.is_set():
            return
        self._link.plan_is_stale.clear()
        plan = make_plan(self._demands.by_extension, self._watches, self._link.cluster.watch_budget)
        for target in self._watches.keys() - plan.targets:
            self._watches.pop(target).stop()
        for target in plan.targets - self._watches.keys():
            self._watches[target] = Watch(self._link, target)
            self._watches[target].start()
        if not self._observations.store(plan.ways):
            self._link.plan_is_stale.set()

    def stop(self) -> None:
        while self._watches:
            self._watches.popitem()[1].stop()
        self._fingerprint = None
