"""The grant of a locked extension."""

from collections.abc import Iterable, Sequence

from extensions.locks.free import frozen
from extensions.locks.lock import Lock
from extensions.locks.policy import Place, lock_manifests, table_of
from extensions.manifests.kinds import CRD
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.phases import in_apply_order
from extensions.rbac.grant import grant_manifests
from extensions.rbac.needs import Installation, Need, pruning
from extensions.rbac.rules import Permission

WRITING = ("create", "patch", "update", "*")


def locked_needs(lock: Lock, earlier: Sequence[Lock] = ()) -> set[Need]:
    """With the rights to go back to the earlier revisions, and to prune what they held in the grant."""
    dropped = {key: other.place(key) for other in earlier for key in other.granted if key not in lock.granted}
    return {
        *(need for each in (lock, *_revertible(lock, earlier)) for need in each.needs),
        *(need for key, place in dropped.items() for need in pruning(key, place.plural, lock.installation)),
    }


def _revertible(lock: Lock, earlier: Sequence[Lock]) -> Sequence[Lock]:
    """A gap that a revision has closed would stay open if a thief could go back."""
    return () if not lock.gaps and any(each.gaps for each in earlier) else earlier


def writable(permissions: Iterable[Permission]) -> set[Place]:
    """The objects that these rights let someone write by name."""
    return {Place(p.group, p.resource, p.namespace, p.name) for p in permissions if p.name and p.verb in WRITING}


def unguarded(permissions: Iterable[Permission], guarded: set[Place]) -> list[Permission]:
    """Without the writes by name that a policy checks."""
    return [p for p in permissions if p.verb not in ("create", "patch") or not writable([p]) & guarded]


def locked_grant(
    lock: Lock,
    earlier: Sequence[Lock] = (),
    more: Iterable[Need] = (),
    *,
    retired: Iterable[Place] = (),
    former: Iterable[str] = (),
    rbac_only: bool = False,
) -> list[Manifest]:
    """The policy comes first. `rbac_only` leaves out the operator's own objects, along with namespaces and account.

    `retired` are the objects that the grant on the cluster lets the installer write. A right outlasts the policy that
    is replaced before it, so the new policy has to guard these too.
    """
    needs = locked_needs(lock, earlier).union(more)
    tables: dict[Place, list[str]] = {}
    for each in (kept := (lock, *_revertible(lock, earlier))):
        for place, its_tables in each.tables.items():
            tables[place] = list(dict.fromkeys([*tables.get(place, ()), *its_tables]))
    given_up = (place for each in earlier for place in each.tables)
    for place in {*writable(need.permission for need in needs), *retired, *given_up} - tables.keys():
        tables[place] = frozen_tables(place)
    approves = dict.fromkeys(each.digest for each in kept)
    rights = grant_manifests(needs, lock.installation, rbac_only=rbac_only)
    own = () if rbac_only else lock.granted.values()
    return [*lock_manifests(tables, approves, lock.installation, former), *in_apply_order([*rights, *own])]


def frozen_tables(place: Place) -> list[str]:
    kind = CRD[1] if place[:2] == (CRD[0], "customresourcedefinitions") else ""
    return list(map(table_of, frozen(ObjectKey(place.group if kind else "", kind, place.namespace, place.name))))


def open_lock(installation: Installation) -> list[Manifest]:
    """A policy that guards nothing. It takes the place of the lock, since applying a grant can delete nothing."""
    return lock_manifests({}, (), installation)
