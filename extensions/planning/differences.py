"""What one revision changes in another's objects, for a person to read."""

from collections.abc import Iterable
from typing import NamedTuple

from extensions.manifests.diffs import Change, changes_between, shown
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import ABSENT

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
    changes = [part for change in changes_between(before, after) for part in _rule_by_rule(change)]
    fields = [shown(change, key) for change in changes[:MOST_FIELDS]]
    return Difference(key, "Changed", fields, len(changes) - len(fields))


def _rule_by_rule(change: Change) -> list[Change]:
    """Two long lists of rules side by side would hide the one that differs."""
    path, before, after = change
    if path != ("rules",) or not (isinstance(before, list) and isinstance(after, list)):
        return [change]
    gone = [Change(path, rule, ABSENT) for rule in before if rule not in after]
    return gone + [Change(path, ABSENT, rule) for rule in after if rule not in before] or [change]
