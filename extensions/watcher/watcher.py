"""The clusters that this process watches, in step with their extensions. Only its one thread uses the database."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from queue import Empty, SimpleQueue

from extensions.models import Audit, Cluster
from extensions.rbac.objects import Account
from extensions.watcher.credentials import tend_credentials
from extensions.watcher.leases import take_share
from extensions.watcher.observations import ObservationLog
from extensions.watcher.plan import make_plan
from extensions.watcher.polls import Poller
from extensions.watcher.probes import Probe
from extensions.watcher.sightings import Sighting, wake_for
from extensions.watcher.spot_checks import SpotChecks
from extensions.watcher.targets import Demands, WatchTarget, fingerprints
from extensions.watcher.watch import Link, Watch

RENEW_SECONDS = 2
ALIGN_SECONDS = (1, 6)
ALIGNED_PER_SECOND = 300  # extensions, within those bounds

CONNECTION = ("in_cluster", "server", "authority", "tls_server_name", "proxy", "sealed_credential")


class Watcher:
    def __init__(self) -> None:
        self.id = uuid.uuid4()
        self._by_cluster: dict[int, ClusterWatches] = {}
        self._sightings: SimpleQueue[Sighting] = SimpleQueue()
        self._unjudged: list[Sighting] = []
        self._renew_at = self._align_at = 0.0
        self._last_audit: int | None = None

    def tick(self) -> None:
        if time.monotonic() >= self._renew_at:
            self._renew()
            self._renew_at = time.monotonic() + RENEW_SECONDS
        if time.monotonic() >= self._align_at:
            current = fingerprints(list(self._by_cluster))
            for cluster_id, cluster_watches in self._by_cluster.items():
                cluster_watches.align(current.get(cluster_id, ""))
            # Its cost grows with the number of extensions, so the more there are, the more changes it takes at once.
            rest = sum(each.extensions for each in self._by_cluster.values()) / ALIGNED_PER_SECOND
            self._align_at = time.monotonic() + min(max(rest, ALIGN_SECONDS[0]), ALIGN_SECONDS[1])

    def listen(self, seconds: float) -> None:
        """Spend this long waking extensions, each as soon as a watch reports."""
        deadline = time.monotonic() + seconds
        self._unjudged = wake_for(self._unjudged)
        with suppress(Empty):
            while (left := deadline - time.monotonic()) > 0:
                first = self._sightings.get(timeout=left)
                self._unjudged += wake_for([first, *(self._sightings.get() for _ in range(self._sightings.qsize()))])

    def stop_watches(self) -> None:
        """The next tick starts them again, each with a list."""
        while self._by_cluster:
            self._by_cluster.popitem()[1].stop()
        self._renew_at = self._align_at = 0

    def _renew(self) -> None:
        clusters = {cluster.pk: cluster for cluster in take_share(self.id)}
        for cluster_id in self._by_cluster.keys() - clusters.keys():
            self._by_cluster.pop(cluster_id).stop()
        tend_credentials(clusters.values())
        audited = self._newly_audited()
        for cluster in clusters.values():
            if cluster.pk not in self._by_cluster:
                self._by_cluster[cluster.pk] = ClusterWatches(cluster, self._sightings.put)
            self._by_cluster[cluster.pk].tend(cluster, audited[cluster.name])

    def _newly_audited(self) -> dict[str, set[Account]]:
        """By cluster. An audit is stored only where its result has changed."""
        if self._last_audit is None:
            self._last_audit = Audit.objects.values_list("pk", flat=True).first() or 0
        audited = defaultdict(set)
        audits = Audit.objects.filter(pk__gt=self._last_audit).order_by("pk")
        for pk, cluster, *account in audits.values_list("pk", "cluster", "account__namespace", "account__name"):
            audited[cluster].add(Account(*account))
            self._last_audit = pk
        return audited


class ClusterWatches:
    def __init__(self, cluster: Cluster, report: Callable[[Sighting], None]) -> None:
        self._link = Link(cluster, report)
        self._demands = Demands(cluster.pk)
        self._observations = ObservationLog(cluster.pk)
        self._watches: dict[WatchTarget, Watch] = {}
        self._fingerprint: str | None = None
        self._poller = Poller(self._link, self._demands)
        self._probe, self._spot_checks = Probe(), SpotChecks()

    @property
    def extensions(self) -> int:
        return len(self._demands.by_extension)

    def tend(self, cluster: Cluster, audited: Collection[Account]) -> None:
        """Follow the cluster's settings, and retry what is due. `audited` accounts have other rights than before."""
        before, self._link.cluster = self._link.cluster, cluster
        if any(getattr(cluster, column) != getattr(before, column) for column in CONNECTION):
            self.stop()  # an open watch would go on under the old credential
        if before.outage and not cluster.outage:
            self.stop()  # one that the outage has cut off may not know it yet
        if cluster.watch_budget != before.watch_budget:
            self._link.plan_is_stale.set()
        now = time.monotonic()
        for target, watch in self._watches.items():
            if target.account in audited:
                watch.hurry()
            watch.tend(now)
        self._probe.tend(cluster, now)
        self._spot_checks.tend(cluster, now)
        self._poller.tend(now)

    def align(self, fingerprint: str) -> None:
        """Start and stop watches. It does nothing where nothing has changed."""
        if fingerprint != self._fingerprint:
            self._demands.refresh()
            self._fingerprint = fingerprint
        elif not self._link.plan_is_stale.is_set():
            return
        self._link.plan_is_stale.clear()
        plan = make_plan(self._demands.by_extension, self._watches, self._link.cluster.watch_budget)
        self._link.watches = len(plan.targets)
        self._poller.follow(plan.polled, time.monotonic())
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
