"""Compares two sets of objects field by field, and finds what the list of harmless changes does not allow."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from extensions.manifests.diffs import changes_between
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.changes.effective import effective
from extensions.rbac.changes.harmless import Each, Table, allowance
from extensions.rbac.changes.narrowing import FieldChange, Test
from extensions.rbac.contents import Contents, Fields, entries, mapping

MOST_CANDIDATES = 8  # for what a new object or entry has replaced. A wrong guess can only add gains.


class Unlisted(NamedTuple):
    """An object that came, went or changed in a way that is not known to be harmless."""

    was: ObjectKey | None
    now: ObjectKey | None
    changes: list[FieldChange]


class Comparison:
    def __init__(self, before: Sequence[Manifest], after: Sequence[Manifest]) -> None:
        self.before, self.after = Contents(before), Contents(after)
        self.predecessors = {key: key for key in self.after.objects if key in self.before.objects} | self._renamed()

    def unlisted(self) -> Iterator[Unlisted]:
        for key, manifest in self.after.objects.items():
            kind, earlier = allowance(key, self.before, self.after), self.predecessors.get(key)
            was = effective(self.before.objects[earlier], self.before) if earlier else {}
            changes = _within(kind.fields, FieldChange(key, self.after, was, effective(manifest, self.after)))
            if changes or not (earlier or kind.may_come):
                yield Unlisted(earlier, key, changes)
        for key in sorted(self.before.objects.keys() - self.predecessors.values()):
            if not self.may_go(key):
                yield Unlisted(key, None, [])

    def may_go(self, key: ObjectKey) -> bool:
        return allowance(key, self.before, self.after).may_go

    def _renamed(self) -> dict[ObjectKey, ObjectKey]:
        """Each object that went stands for at most one that came, of its kind and in its namespace."""
        old, new, renamed = self.before.objects, self.after.objects, {}
        gone = defaultdict(list)
        for key in sorted(old.keys() - new.keys()):
            if allowance(key, self.before, self.after).may_be_renamed:
                gone[key[:3]].append(key)
        for key in sorted(new.keys() - old.keys()):
            distances = {each: len(changes_between(old[each], new[key])) for each in gone[key[:3]][:MOST_CANDIDATES]}
            if distances:
                renamed[key] = min(distances, key=distances.__getitem__)
                gone[key[:3]].remove(renamed[key])
        return renamed


def _within(table: Table, whole: FieldChange) -> list[FieldChange]:
    return list(_unlisted(table, whole._replace(path=(), before=whole.was, after=whole.now)))


def _unlisted(listed: "Test | Table | Each | None", change: FieldChange) -> Iterator[FieldChange]:
    sides = change.before, change.after
    if change.before == change.after:
        return
    if callable(listed):
        yield from () if listed(change) else [change]
    elif isinstance(listed, Each):
        yield from _in_entries(listed, change)
    elif all(isinstance(side, dict) or (side is None and listed) for side in sides):
        table, (old, new) = listed or {}, map(mapping, sides)
        for field in old | new:
            inner = change._replace(path=(*change.path, field), before=_set(old.get(field)), after=_set(new.get(field)))
            yield from _unlisted(table.get(field, table.get("*")), inner)
    else:
        yield change


def _in_entries(each: Each, change: FieldChange) -> Iterator[FieldChange]:
    old: dict[str, Fields] = {str(entry.get("name")): entry for entry in entries(change.before)}
    new = entries(change.after)
    went = sorted(old.keys() - {str(entry.get("name")) for entry in new})
    for entry in new:
        name = str(entry.get("name"))
        if name in old or not old:
            part = f"{each.noun} {name}"
            yield from _within(each.fields, change._replace(was=old.get(name, {}), now=entry, part=part))
        else:
            yield from _newcomer(each, change._replace(now=entry), old, went)


def _newcomer(each: Each, change: FieldChange, old: dict[str, Fields], went: list[str]) -> list[FieldChange]:
    """It takes the place of one that went, which is then struck from `went`, or it is a further one."""

    def against(other: str) -> list[FieldChange]:
        part = f"new {each.noun} {change.now.get('name')}, against {other}"
        return _within(each.fields, change._replace(was=old[other], part=part))

    peers = [name for name, entry in old.items() if each.is_peer(entry, change.now)]
    successions = {name: against(name) for name in went[:MOST_CANDIDATES]}
    # Against its strictest peer, so that one privileged container is no licence for more.
    attempts = [max(map(against, peers), key=len)] if peers else map(against, islice(old, MOST_CANDIDATES))
    further = min(attempts, key=len)
    replaced = min(successions, key=lambda name: len(successions[name]), default=None)
    if replaced is None or len(further) <= len(successions[replaced]):
        return further
    went.remove(replaced)
    return successions[replaced]


def _set(value: Any) -> Any:
    return None if value == [] else value
