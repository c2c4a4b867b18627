"""What watches saw and whom that wakes, and how each kind is observed. Judging is the reconciler's work."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from django.db import transaction

from extensions.jobs.wake import call_off_polls, wake
from extensions.models import Extension, InventoryItem, Method, Observation
from extensions.models.fields import storable
from extensions.watcher.plan import Way, Ways
from extensions.watcher.targets import WatchedScope, WatchTarget, watched_extensions

PLACE = ("cluster", "extension__service_account__namespace", "extension__service_account__name", *WatchedScope._fields)

EXTENSIONS_AT_ONCE = 500


class Sighting(NamedTuple):
    cluster_id: int
    target: WatchTarget
    versions: Mapping[str, str | None]  # by name; None for an object that is gone
    is_whole_kind: bool = False  # then what is not named is gone too

    def contradicts(self, name: str, version: str) -> bool:
        return (self.is_whole_kind or name in self.versions) and self.versions.get(name) != version


class Contradiction(NamedTuple):
    extension_id: int
    is_in_a_pass: bool
    sighting: Sighting  # of just the one object


def wake_for(sightings: Collection[Sighting]) -> list[Sighting]:
    """Return what cannot be judged yet: a watch often reports a pass's own write before the pass has noted it."""
    found = list(_contradictions(sightings)) if sightings else []
    if stale := {each.extension_id for each in found if not each.is_in_a_pass}:
        wake(watched_extensions().filter(pk__in=stale), sighted=True)
    return [each.sighting for each in found if each.is_in_a_pass]


def _contradictions(sightings: Collection[Sighting]) -> Iterator[Contradiction]:
    by_place = defaultdict(list)
    for each in sightings:
        by_place[(each.cluster_id, *each.target.account, *each.target.scope)].append(each)
    # One query for all. It finds some items at other places too, which are then passed over.
    columns = zip(PLACE, zip(*by_place, strict=True), strict=True)
    items = InventoryItem.objects.filter(**{f"{column}__in": set(values) for column, values in columns})
    if not any(each.is_whole_kind for each in sightings):
        items = items.filter(name__in={name for each in sightings for name in each.versions})
    rows = items.order_by().values_list("extension", "extension__lease", "name", "resource_version", *PLACE)
    for pk, lease, name, version, *place in rows:
        if seen := next((each for each in by_place.get(tuple(place), ()) if each.contradicts(name, version)), None):
            yield Contradiction(
                pk, bool(lease), Sighting(seen.cluster_id, seen.target, {name: seen.versions.get(name)})
            )


class ObservationLog:
    """One cluster's rows. It remembers what they say, and writes only what has changed."""

    def __init__(self, cluster_id: int) -> None:
        self._cluster_id = cluster_id
        self._stored: dict[int, Ways] = defaultdict(dict)
        for row in Observation.objects.filter(extension__cluster=cluster_id).order_by().iterator():
            self._stored[row.extension_id][WatchedScope(row.group, row.kind, row.namespace)] = Way(row.method, row.why)

    def store(self, planned: Mapping[int, Ways | None]) -> bool:
        """False where more is left to write. A whole cluster at once would hold up repairs and leases."""
        wanted = {pk: planned.get(pk, {}) for pk in self._stored.keys() | planned.keys()}
        changes = [(pk, ways) for pk, ways in wanted.items() if ways is not None and ways != self._stored.get(pk, {})]
        if not (batch := dict(changes[:EXTENSIONS_AT_ONCE])):
            return True
        # The time of an extension's next pass depends on its methods.
        moved = {pk for pk, ways in batch.items() if ways and _methods(ways) != _methods(self._stored.get(pk, {}))}
        newly_watched = {
            pk for pk in moved if not self._stored.get(pk) and Method.POLL not in _methods(batch[pk]).values()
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
        Observation(extension_id=pk, method=way.method, why=storable(way.why), **scope._asdict())
        for pk in present
        for scope, way in batch[pk].items()
    )


def _methods(ways: Ways) -> dict[WatchedScope, str]:
    return {scope: way.method for scope, way in ways.items()}
