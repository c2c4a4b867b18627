"""Removing what an extension no longer holds. Objects with users' data are let go, and never deleted."""

from collections.abc import Collection
from itertools import groupby
from typing import NamedTuple

from extensions.apply.applier import Applier
from extensions.apply.batch import run_batch
from extensions.apply.types import explain
from extensions.bundles.helm import HELM
from extensions.events.recording import record
from extensions.kube.concurrency import together
from extensions.kube.errors import BusyError, ForbiddenError, RejectedError
from extensions.manifests.hooks import asks_to_be_kept
from extensions.manifests.kinds import holds_user_data, is_crd
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import value_at
from extensions.manifests.phases import Phase, phase_of
from extensions.models import InventoryItem, Reason
from extensions.models.status import halt_if, listing
from extensions.reconcile.context import Desired, Pass, absent_namespaces
from extensions.reconcile.inventory import applier_for, is_owned, recording_all, strike

STRATEGY = ("spec", "conversion", "strategy")
CONVERTER = ("spec", "conversion", "webhook", "clientConfig", "service")


def prune(run: Pass, desired: Desired) -> None:
    # A CRD that was dropped stays in the inventory, for the uninstall policy to decide.
    if dropped := [item for key, item in run.inventory().items() if not desired.holds(key) and not is_crd(key)]:
        prune_these(run, desired, dropped)


def prune_these(run: Pass, desired: Desired, dropped: Collection[InventoryItem]) -> None:
    crds = [item for key, item in run.inventory().items() if not desired.holds(key) and is_crd(key)]
    clear_conversions_by(run, crds, {item.key for item in dropped})
    remove(run, deletable(run, dropped), waiting=Reason.PRUNE_BLOCKED, refused=Reason.PRUNE_BLOCKED)
    strike(run, dropped)


def deletable(run: Pass, items: Collection[InventoryItem]) -> list[InventoryItem]:
    """Without what is kept, and without what went with its namespace."""
    unkept = [item for item in items if not (item.keep or holds_user_data(item.key))]
    gone = absent_namespaces(run, {item.namespace for item in unkept} - {""})
    return [item for item in unkept if item.namespace not in gone]


def remove(run: Pass, items: Collection[InventoryItem], *, waiting: Reason, refused: Reason) -> None:
    """Delete in the reverse of apply order. A phase must be gone before the next, so finalizers find their operator."""
    for _, phase in groupby(sorted(items, key=_phase, reverse=True), _phase):
        _remove_phase(run, list(phase), waiting, refused)


class _Deletion(NamedTuple):
    item: InventoryItem
    obstacle: str = ""  # what still holds it, if anything does
    refusal: str = ""


def _remove_phase(run: Pass, items: list[InventoryItem], waiting: Reason, refused: Reason) -> None:
    run.read_ahead(item.locator for item in items)
    doomed = {item: None for item in items if _is_to_be_deleted(run, item)}
    deletions: list[_Deletion] = []

    def store(ended: list[_Deletion]) -> None:
        deletions.extend(ended)
        if gone := [each.item for each in ended if not (each.obstacle or each.refusal)]:
            with recording_all(run, dict.fromkeys(gone, "")):
                strike(run, gone)

    store([_Deletion(item) for item in items if item not in doomed])
    run_batch(applier_for(run), _delete, run.in_time(doomed), store)
    halt_if(sorted(each.refusal for each in deletions if each.refusal), refused)
    obstacles = sorted(each.obstacle for each in deletions if each.obstacle)
    if left := len(items) - len(deletions):
        raise run.to_be_continued(listing([f"{left:,} more objects are deleted next.", *obstacles]))
    halt_if(obstacles, waiting)


def _is_to_be_deleted(run: Pass, item: InventoryItem) -> bool:
    live = run.live(item.locator)
    return bool(live and is_owned(item, live, run.extension.name) and not _is_kept_by_hand(run, live))


def _delete(applier: Applier, item: InventoryItem) -> _Deletion:
    try:
        return _Deletion(item, applier.delete(item.key, item.locator))
    except (BusyError, ForbiddenError, RejectedError) as error:
        return _Deletion(item, refusal=f"{item} could not be deleted: {explain(item.key, error)}")


def _is_kept_by_hand(run: Pass, live: Manifest) -> bool:
    """People annotate a release's live object to save it from an upgrade, and Helm heeds that."""
    running = run.extension.applied_revision
    return bool(running and running.format == HELM and asks_to_be_kept({"metadata": live}))


def _phase(item: InventoryItem) -> Phase:
    return phase_of(item.group, item.kind)


def clear_conversions_by(run: Pass, crds: Collection[InventoryItem], doomed: Collection[ObjectKey]) -> None:
    """Keep the resources of CRDs that stay behind readable, where their webhook's Service is about to be pruned."""
    services = {(key.namespace, key.name) for key in doomed if key[:2] == ("", "Service")}
    for item, live in owned_crds(run, crds) if services else ():
        if (value_at(live, (*CONVERTER, "namespace")), value_at(live, (*CONVERTER, "name"))) in services:
            clear_conversion(run, item, live)
            message = f"{item} stays, and its conversion webhook goes. Its objects are now read as they are stored."
            with run.lease.holding():
                record(run.extension.subject, "ConversionCleared", message, warning=True)


def owned_crds(run: Pass, items: Collection[InventoryItem]) -> list[tuple[InventoryItem, Manifest]]:
    found = zip(items, together(run.installer.get, (item.locator for item in items)), strict=True) if items else ()
    return [(item, live) for item, live in found if live and is_owned(item, live["metadata"], run.extension.name)]


def clear_conversion(run: Pass, item: InventoryItem, live: Manifest) -> None:
    """Apply cannot do this where an injector holds the `caBundle`, and a dead webhook makes resources unreadable."""
    if has_conversion_webhook(live):
        run.lease.check()
        run.installer.patch(
            item.locator, [{"op": "replace", "path": "/spec/conversion", "value": {"strategy": "None"}}]
        )
        run.forget(item.locator)


def has_conversion_webhook(crd: Manifest) -> bool:
    return bool(value_at(crd, STRATEGY) == "Webhook")
