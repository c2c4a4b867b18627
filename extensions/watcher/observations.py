"""Telling people, and the reconciler, how each kind is observed."""

from collections import defaultdict
from collections.abc import Mapping

from django.db import transaction

from extensions.models import Extension, Observation
from extensions.models.fields import storable
from extensions.wake import wake_one
from extensions.watcher.plan import Way, Ways
from extensions.watcher.targets import Scope


class Observations:
    """One cluster's rows. It remembers what they say, and writes only what has changed."""

    def __init__(self, cluster_id: int) -> None:
        self._stored: dict[int, Ways] = defaultdict(dict)
        for row in Observation.objects.filter(extension__cluster=cluster_id).order_by().iterator():
            self._stored[row.extension_id][Scope(row.group, row.kind, row.namespace)] = Way(row.method, row.why)

    def store(self, planned: Mapping[int, Ways | None]) -> None:
        for extension_id in self._stored.keys() | planned.keys():
            ways, before = planned.get(extension_id, {}), self._stored.get(extension_id, {})
            if ways is None or ways == before:
                continue
            _write(extension_id, ways)
            self._stored[extension_id] = ways
            if not ways:
                del self._stored[extension_id]
            elif _methods(ways) != _methods(before):
                wake_one(extension_id)  # the time of its next pass depends on them


@transaction.atomic
def _write(extension_id: int, ways: Ways) -> None:
    # The lock keeps an uninstall from deleting the extension under the new rows.
    if not Extension.objects.filter(pk=extension_id).select_for_update(no_key=True).exists():
        return
    Observation.objects.filter(extension=extension_id).delete()
    Observation.objects.bulk_create(
        Observation(extension_id=extension_id, method=way.method, why=storable(way.why), **scope._asdict())
        for scope, way in ways.items()
    )


def _methods(ways: Ways) -> dict[Scope, str]:
    return {scope: way.method for scope, way in ways.items()}
