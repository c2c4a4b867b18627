"""What watches saw, and whom it wakes. Judging it is the reconciler's work."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from extensions.jobs.wake import wake
from extensions.models import InventoryItem
from extensions.watcher.targets import WatchedScope, WatchTarget, watched_extensions

PLACE = ("cluster", "extension__service_account__namespace", "extension__service_account__name", *WatchedScope._fields)


class Sighting(NamedTuple):
    cluster_id: int
    target: WatchTarget
    versions: Mapping[str, str | None]  # by name; None for an object that is gone
    is_whole_kind: bool = False  # then what is not named is gone too

    def contradicts(self, name: str, version: str) -> bool:
        return (self.is_whole_kind or name in self.versions) and (self.versions.get(name) or "") != version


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
