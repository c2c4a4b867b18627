"""What one revision changes in another's objects, for a person to read."""

from collections.abc import Iterable
from typing import NamedTuple

from extensions.manifests.diffs import changes_between, shown
from extensions.manifests.identity import Manifest, ObjectKey

MOST_FIELDS = 100  # of one object; a new version of a CRD changes thousands


class Difference(NamedTuple):
    key: ObjectKey
    change: str
    fields: list[dict[str, str | None]]
    more: int = 0


def differences(before: Iterable[Manifest], after: Iterable[Manifest]) -> list[Difference]:
    old, new = ({ObjectKey.of(manifest): manifest for manifest in side} for side in (before, after))
    return [
        *(_changed(key, old[key], new[key]) for key in new if key in old and old[key] != new[key]),
        *(Difference(key, "Added", []) for key in new if key not in old),
        *(Difference(key, "Removed", []) for key in old if key not in new),
    ]


def _changed(key: ObjectKey, before: Manifest, after: Manifest) -> Difference:
    changes = changes_between(before, after)
    fields = [shown(change, key) for change in changes[:MOST_FIELDS]]
    return Difference(key, "Changed", fields, len(changes) - len(fields))
