"""What a pass finds out before a locked revision's grant is offered, and before the revision is begun."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from extensions.locks.lock import stamp_of
from extensions.manifests.kinds import is_crd
from extensions.manifests.objects import ObjectKey
from extensions.models import Reason
from extensions.models.status import Halt, halt_if, listing
from extensions.planning.locks import LockReport, Offer, impossibilities
from extensions.rbac.rules import Permission
from extensions.reconcile.context import Desired, Pass, Step, check_all
from extensions.reconcile.inventory import foreign_objects
from extensions.reconcile.lock_status import lock_fault, store_report


def vet_grant(run: Pass, desired: Desired, first: Iterable[Step], check_crds: Step) -> None:
    """The administrator's apply overwrites roles and CRDs, so they are checked before it is offered."""
    extension, revision = run.extension, desired.revision
    if not desired.lock or revision != extension.target_revision:
        check_all(run, desired, first)
        return
    offer = Offer.NOTHING
    try:
        check_all(run, desired, first)
        if revision == extension.applied_revision:
            offer = Offer.NOTHING if _impossibilities(run, desired) else Offer.WHOLE
            return
        halt_if(_impossibilities(run, desired), Reason.LOCK_IMPOSSIBLE)
        readable = {key: desired.objects[key] for key in desired.lock.granted if _may(run, desired, key, "get")}
        listed = {key: _listed(run, desired, key) for key in desired.lock.granted.keys() - readable.keys()}
        unseen = [key for key in listed if not is_crd(key) and not _may(run, desired, key, "list")]
        existing = [key for key in listed if is_crd(key) and _is_served(run, desired, key)]
        # An upgrade is applied by force, so it may not name what nobody has seen.
        if unread := existing + (unseen if extension.applied_revision else []):
            offer = Offer.READING
            advice = "A first grant lets the installer read them, so that they are checked before they are replaced."
            raise Halt(Reason.PERMISSIONS_MISSING, f"These may exist already:\n{listing(unread)}\n{advice}")
        lives = {key: run.live(desired.locator(key)) for key in readable} | listed
        if conflicts := listing(foreign_objects(run, desired, lives)):
            offer = Offer.READING  # so that they can be adopted
            raise Halt(Reason.OWNERSHIP_CONFLICT, conflicts)
        check_all(run, replace(desired, objects=readable), [check_crds])
        offer = Offer.UNCHECKED if unseen else Offer.WHOLE
    finally:
        store_report(run, replace(LockReport.of(extension), offer=offer.value, offered_revision=revision.pk))


def _impossibilities(run: Pass, desired: Desired) -> list[str]:
    if not (lock := desired.lock) or desired.revision != run.extension.target_revision:
        return []
    return impossibilities(run.extension, lock, run.discovery.version)


def require_lock(run: Pass, desired: Desired) -> None:
    """A revision that is ready is repaired whatever has become of its lock. `report_lock` tells of that."""
    if desired.revision != run.extension.installed_revision:
        halt_if([*filter(None, [lock_fault(run, desired.lock)]), *_ungranted(run, desired)], Reason.GRANT_OUTDATED)


def report_lock(run: Pass, desired: Desired) -> None:
    halt_if(_impossibilities(run, desired), Reason.LOCK_IMPOSSIBLE)
    if fault := lock_fault(run, desired.lock):
        raise Halt(Reason.LOCK_MISSING if desired.lock and not run.is_lock_in_force else Reason.GRANT_OUTDATED, fault)


def _ungranted(run: Pass, desired: Desired) -> Iterator[str]:
    """Only until it is begun. What happens to them later is drift."""
    if (lock := desired.lock) and desired.revision != run.extension.applied_revision:
        for key in lock.granted.keys() & desired.objects.keys():
            if stamp_of(run.live(desired.locator(key)) or {}) != lock.stamp(key):
                yield f"{key} is not as this revision's grant has it."


def _may(run: Pass, desired: Desired, key: ObjectKey, verb: str) -> bool:
    name = key.name if verb == "get" else None
    wanted = Permission(key.namespace, verb, key.group, desired.locator(key).plural, name)
    return run.may_impersonate and run.holdings.listed(key.namespace).covers(wanted)


def _listed(run: Pass, desired: Desired, key: ObjectKey) -> dict[str, Any] | None:
    """The right to watch a kind shows the metadata of one that no grant has named yet."""
    members = run.cache.members(desired.locator(key)._replace(name="")) if _may(run, desired, key, "list") else []
    return next((metadata for metadata in members if metadata["name"] == key.name), None)


def _is_served(run: Pass, desired: Desired, crd: ObjectKey) -> bool:
    """Anyone may learn that much of a CRD."""
    spec = desired.objects[crd]["spec"]
    return any((group, kind) == (spec["group"], spec["names"]["kind"]) for group, _, kind in run.discovery.served)
