"""What watches saw, and whom it wakes. Judging it is the reconciler's work."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from extensions.models import Extension, InventoryItem
from extensions.rbac.subjects import Account
from extensions.wake import wake
from extensions.watcher.targets import Scope, Target, watched_extensions


class Sighting(NamedTuple):
    cluster_id: int
    target: Target
    versions: Mapping[str, str | None]  # by name; None for an object that is gone
    is_whole_kind: bool = False  # then what is not named is gone too

    def contradicts(self, name: str, version: str) -> bool:
        return (self.is_whole_kind or name in self.versions) and self.versions.get(name) != version


class Contradiction(NamedTuple):
    extension_id: int
    is_in_a_pass: bool
    sighting: Sighting  # of just the one object


def wake_for(sightings: Iterable[Sighting]) -> list[Sighting]:
    """Return what cannot be judged yet: a watch often reports a pass's own write before the pass has noted it."""
    # Every account's watch on a cluster-scoped kind reports the same change, and one query answers them all.
    batches = defaultdict(list)
    for sighting in sightings:
        batches[sighting.cluster_id, sighting.target.scope].append(sighting)
    found = [each for place, batch in batches.items() for each in _contradictions(*place, batch)]
    if stale := {each.extension_id for each in found if not each.is_in_a_pass}:
        wake(Extension.objects.filter(pk__in=stale), sighted=True)
    return [each.sighting for each in found if each.is_in_a_pass]


def _contradictions(cluster_id: int, scope: Scope, sightings: list[Sighting]) -> Iterator[Contradiction]:
    seen_by = defaultdict(list)
    for sighting in sightings:
        seen_by[sighting.target.account].append(sighting)
    extensions = watched_extensions().filter(service_account__namespace__in={each.namespace for each in seen_by})
    items = InventoryItem.objects.filter(cluster=cluster_id, extension__in=extensions, **scope._asdict())
    if not any(sighting.is_whole_kind for sighting in sightings):
        items = items.filter(name__in={name for sighting in sightings for name in sighting.versions})
    account_columns = ("extension__service_account__namespace", "extension__service_account__name")
    rows = items.order_by().values_list("extension", "extension__lease", "name", "resource_version", *account_columns)
    for pk, lease, name, version, *account in rows:
        if seen := next((each for each in seen_by[Account(*account)] if each.contradicts(name, version)), None):
            yield Contradiction(pk, bool(lease), Sighting(cluster_id, seen.target, {name: seen.versions.get(name)}))
