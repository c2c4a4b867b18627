"""Polling what does not fit in the watch budget. Like a watch, it reads only versions, and needs no pass."""

import random
from collections.abc import Collection
from functools import partial

from django.conf import settings

from extensions.kube.concurrency import together
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import (
    ForbiddenError,
    ImpersonationDeniedError,
    KubeError,
    NotFoundError,
    ObstructedError,
    UnreachableError,
    UnresponsiveError,
)
from extensions.kube.installer import InstallerClient
from extensions.manifests.objects import OWNER_LABEL
from extensions.watcher.rounds import Rounds
from extensions.watcher.sightings import Sighting
from extensions.watcher.targets import Demand, Demands, WatchTarget
from extensions.watcher.watch import Link

Versions = dict[str, str | None]
Kind = tuple[WatchTarget, list[WatchTarget]]  # with its objects


class Poller:
    """What may not be read counts as gone, and so does all in an outage. The pass that follows finds the cause."""

    def __init__(self, link: Link, demands: Demands) -> None:
        self._link, self._demands = link, demands
        self._rounds = Rounds[None]("polls")
        self.intervals: dict[int, float] = {}
        self._due_at: dict[int, float] = {}
        self._unlistable: set[WatchTarget] = set()

    def follow(self, polled: Collection[int], now: float) -> None:
        """Where they would take too many calls, all intervals grow alike. Newcomers are spread over their first."""
        wanted = {pk: self._demands.poll_seconds[pk] for pk in polled}
        rate = sum(_calls(self._demands.by_extension[pk]) / seconds for pk, seconds in wanted.items())
        stretch = max(rate / settings.LEASTWISE_POLLS_PER_SECOND, 1)
        self.intervals = {pk: seconds * stretch for pk, seconds in wanted.items()}
        self._due_at = {
            pk: min(self._due_at.get(pk) or now + random.uniform(0, seconds), now + seconds)  # noqa: S311
            for pk, seconds in self.intervals.items()
        }
        self._unlistable.clear()

    def tend(self, now: float) -> None:
        if self._rounds.is_under_way or not (due := [pk for pk, due_at in self._due_at.items() if due_at <= now]):
            return
        for pk in due:
            self._due_at[pk] = max(self._due_at[pk] + self.intervals[pk], now)
        self._rounds.start(partial(self._poll, [kind for pk in due for kind in self._demands.by_extension[pk].items()]))

    def _poll(self, kinds: list[Kind]) -> None:
        cluster = self._link.cluster
        try:
            found = together(partial(self._read, cluster.worker_endpoint()), kinds)
        except KubeError as error:
            if isinstance(error, UnreachableError) and not cluster.outage:
                return  # the probe tells whether it lasts
            found = [{} for _ in kinds]
        for (kind, objects), versions in zip(kinds, found, strict=True):
            if versions is not None:
                names = (each.locator.name for each in objects)
                self._link.report(Sighting(cluster.pk, kind, {name: versions.get(name) for name in names}))

    def _read(self, endpoint: Endpoint, wanted: Kind) -> Versions | None:
        """None where the API server could not answer for this kind just now."""
        kind, objects = wanted
        installer = InstallerClient(endpoint, kind.account, "leastwise poll")
        try:
            if len(objects) > 1 and not kind.scope.is_secret and kind not in self._unlistable:
                try:
                    return {**installer.versions(kind.locator, OWNER_LABEL)[0]}
                except ForbiddenError:
                    self._unlistable.add(kind)
            return {at.name: (installer.metadata(at) or {}).get("resourceVersion") for _, _, at in objects}
        except (ForbiddenError, ImpersonationDeniedError, NotFoundError, ObstructedError):
            return {}
        except UnresponsiveError:
            raise
        except UnreachableError:  # an aggregated API may hang while all else answers
            return None


def _calls(demand: Demand) -> int:
    return sum(len(objects) if kind.scope.is_secret else 1 for kind, objects in demand.items())
