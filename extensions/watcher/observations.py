"""Telling people, and the reconciler, how each kind is observed."""

from collections import defaultdict
from collections.abc import Mapping

from django.db import transaction

from extensions.jobs.wake import call_off_polls, wake
from extensions.models import Extension, Observation
from extensions.models.fields import storable
from extensions.watcher.plan import Way, Ways
from extensions.watcher.targets import WatchedScope

EXTENSIONS_AT_ONCE = 500


class ObservationLog:
    """One cluster's rows. It remembers what they say, and writes only what has changed."""

    def __init__(self, cluster_id: int) -> None:
        self._cluster_id = cluster_id
        self._stored: dict[int, Ways] = defaultdict(dict)
        for row in Observation.objects.filter(extension__cluster=cluster_id).order_by().iterator():
            scope = WatchedScope(row.group, row.kind, row.namespace)
            self._stored[row.extension_id][scope] = Way(row.method, row.why, row.by_watcher)

    def store(self, planned: Mapping[int, Ways | None]) -> bool:
        """False where more is left to write. A whole cluster at once would hold up repairs and leases."""
        wanted = {pk: planned.get(pk, {}) for pk in self._stored.keys() | planned.keys()}
        changes = [(pk, ways) for pk, ways in wanted.items() if ways is not None and ways != self._stored.get(pk, {})]
        if not (batch := dict(changes[:EXTENSIONS_AT_ONCE])):
            return True
        # The time of an extension's next pass depends on its methods.
        moved = {pk for pk, ways in batch.items() if ways and _methods(ways) != _methods(self._stored.get(pk, {}))}
        newly_watched = {
            pk for pk in moved if not self._stored.get(pk) and not any(way.takes_passes for way in batch[pk].values())
        }
        with transaction.atomic():
            _write(batch)
            call_off_polls(self._cluster_id, newly_watched)
            wake(Extension.objects.filter(pk__in=moved - newly_watched))
        self._stored = {pk: ways for pk, ways in (self._stored | batch).items() if ways}
        return len(batch) == len(changes)


def _write(batch: Mapping[int, Ways]) -> None:
    # The lock keeps an uninstall from deleting an extension under the new rows.
    locked = Extension.objects.filter(pk__in=batch).order_by("pk").select_for_update(no_key=True)
    present = list(locked.values_list("pk", flat=True))
    Observation.objects.filter(extension__in=present).delete()
    Observation.objects.bulk_create(
        Observation(extension_id=pk, **way._replace(why=storable(way.why))._asdict(), **scope._asdict())
        for pk in present
        for scope, way in batch[pk].items()
    )


def _methods(ways: Ways) -> Ways:
    return {scope: way._replace(why="") for scope, way in ways.items()}
