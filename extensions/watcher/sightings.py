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


def wake_for(sightings: Iterable[Sighting]) -> None:
    # Every account's watch on a cluster-scoped kind reports the same change, and one query answers them all.
    batches = defaultdict(list)
    for sighting in sightings:
        batches[sighting.cluster_id, sighting.target.scope].append(sighting)
    if stale := {pk for place, batch in batches.items() for pk in _contradicted(*place, batch)}:
        wake(Extension.objects.filter(pk__in=stale))


def _contradicted(cluster_id: int, scope: Scope, sightings: list[Sighting]) -> Iterator[int]:
    seen_by = defaultdict(list)
    for sighting in sightings:
        seen_by[sighting.target.account].append(sighting)
    extensions = watched_extensions().filter(service_account__namespace__in={each.namespace for each in seen_by})
    items = InventoryItem.objects.filter(cluster=cluster_id, extension__in=extensions, **scope._asdict())
    if not any(sighting.is_whole_kind for sighting in sightings):
        items = items.filter(name__in={name for sighting in sightings for name in sighting.versions})
    account_columns = ("extension__service_account__namespace", "extension__service_account__name")
    for pk, name, version, *account in items.values_list("extension", "name", "resource_version", *account_columns):
        if any(sighting.contradicts(name, version) for sighting in seen_by[Account(*account)]):
            yield pk
