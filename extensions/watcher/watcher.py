"""The clusters that this process watches. Only its one thread talks to the database."""

import time
import uuid
from collections import defaultdict
from contextlib import suppress
from queue import Empty, SimpleQueue

from extensions.models import Audit
from extensions.rbac.objects import Account
from extensions.watcher.credentials import tend_credentials
from extensions.watcher.fleet import Fleet
from extensions.watcher.leases import take_share
from extensions.watcher.sightings import Sighting, wake_for
from extensions.watcher.targets import fingerprints

RENEW_SECONDS = 2
ALIGN_SECONDS = (1, 3)
ALIGNING_SHARE = 0.005  # of the time, within those bounds


class Watcher:
    def __init__(self) -> None:
        self.id = uuid.uuid4()
        self._fleets: dict[int, Fleet] = {}
        self._sightings: SimpleQueue[Sighting] = SimpleQueue()
        self._unjudged: list[Sighting] = []
        self._renew_at = self._align_at = 0.0
        self._last_audit: int | None = None

    def tick(self) -> None:
        if time.monotonic() >= self._renew_at:
            self._renew()
            self._renew_at = time.monotonic() + RENEW_SECONDS
        if (began := time.monotonic()) >= self._align_at:
            current = fingerprints(list(self._fleets))
            for cluster_id, fleet in self._fleets.items():
                fleet.align(current.get(cluster_id, ""))
            # Its cost grows with the number of extensions, so the more there are, the more changes it takes at once.
            ended = time.monotonic()
            self._align_at = ended + min(max((ended - began) / ALIGNING_SHARE, ALIGN_SECONDS[0]), ALIGN_SECONDS[1])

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
        while self._fleets:
            self._fleets.popitem()[1].stop()
        self._renew_at = self._align_at = 0

    def _renew(self) -> None:
        clusters = {cluster.pk: cluster for cluster in take_share(self.id)}
        for cluster_id in self._fleets.keys() - clusters.keys():
            self._fleets.pop(cluster_id).stop()
        tend_credentials(clusters.values())
        audited = self._newly_audited()
        for cluster in clusters.values():
            if cluster.pk not in self._fleets:
                self._fleets[cluster.pk] = Fleet(cluster, self._sightings.put)
            self._fleets[cluster.pk].tend(cluster, audited[cluster.name])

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
