"""Server-side apply, phase by phase, of just those objects that need it."""

import time
from datetime import timedelta
from itertools import groupby

from django.utils import timezone

from extensions.kube.errors import (
    BusyError,
    ConflictError,
    ForbiddenError,
    ImmutableError,
    KubeError,
    NotFoundError,
    RejectedError,
)
from extensions.manifests.identity import ObjectKey
from extensions.manifests.immutables import may_be_recreated
from extensions.manifests.managers import others_claims, own_fields_digest
from extensions.manifests.phases import Phase, phase_of
from extensions.models import InventoryItem, Reason, State
from extensions.planning.halts import Halt, halt_if
from extensions.reconcile.context import Desired, Pass
from extensions.reconcile.fencing import recording
from extensions.reconcile.health import judge
from extensions.reconcile.observe import require_health
from extensions.reconcile.repair import drifts_to_repair, note_repaired
from extensions.reconcile.writes import write

# Webhooks wait for their pods, lest they block the cluster. But some operators need them in order to start.
WAIT_FOR_WORKLOADS = timedelta(seconds=15)
CRD_PAUSES = (0.02, 0.05, 0.1, 0.1, 0.15, 0.2, 0.3)  # in seconds; each look reads the whole CRD
FAILURES: dict[type[KubeError], Reason] = {
    RejectedError: Reason.APPLY_REJECTED,
    ImmutableError: Reason.APPLY_REJECTED,
    ForbiddenError: Reason.PERMISSIONS_MISSING,
    BusyError: Reason.ROLLOUT_STUCK,
    ConflictError: Reason.ROLLOUT_STUCK,
    NotFoundError: Reason.ROLLOUT_STUCK,
}


def rehearse(run: Pass, desired: Desired) -> None:
    """Try an upgrade's changes to existing objects first, so that a refusal does not leave it half applied."""
    if run.extension.applied_revision in (None, desired.revision):
        return
    refusals = []
    for key, item in run.inventory().items():
        if key in desired.objects and not desired.is_applied(item) and _can_be_rehearsed(run, item):
            try:
                run.installer.apply(desired.locator(key), desired.objects[key], dry_run=True)
            except RejectedError as error:
                if not (isinstance(error, ImmutableError) and may_be_recreated(desired.objects[key])):
                    refusals.append(f"{key}: {_explain(key, error)}")
            except (BusyError, ForbiddenError, NotFoundError):
                continue  # it may depend on an object of an earlier phase, so this proves nothing
    halt_if(refusals, Reason.APPLY_REJECTED)


def _can_be_rehearsed(run: Pass, item: InventoryItem) -> bool:
    """A custom resource would be judged by the CRD that is being replaced, and a CRD by a `caBundle` that is to go."""
    claims = others_claims(run.live(item.locator) or {})
    return _phase(item.key) != Phase.OTHER and not any(claim.path[:2] == ("spec", "conversion") for claim in claims)


def apply(run: Pass, desired: Desired) -> None:
    extension, inventory = run.extension, run.inventory()
    if extension.applied_revision != desired.revision:
        now = timezone.now()
        # A large bundle takes a while, during which the last pass's complaint would mislead.
        begun = {"state": State.INSTALLING, "reason": Reason.ROLLING_OUT, "message": "", "reason_since": now}
        run.lease.update(extension, applied_revision=desired.revision, applied_at=now, repair_requested=True, **begun)
    applied = {key for key in desired.objects if desired.is_applied(inventory[key])}
    drifts = drifts_to_repair(run, desired, applied)
    to_write = [key for key in desired.objects if key not in applied or key in drifts]
    for phase, keys in groupby(to_write, _phase):
        if phase >= Phase.WORKLOADS:
            _let_crds_settle(run, desired, [key for key in to_write if _phase(key) == Phase.CRDS])
        _await_earlier_phases(run, desired, phase)
        for key in keys:
            _apply_one(run, desired, inventory[key])
            if key in drifts:
                note_repaired(run, drifts[key])


def _let_crds_settle(run: Pass, desired: Desired, written: list[ObjectKey]) -> None:
    """A lone API server establishes a CRD in moments, which is far less than another pass would take."""
    for pause in CRD_PAUSES:
        try:
            require_health(run, desired, written)
        except Halt as halt:
            if halt.reason == Reason.ROLLING_OUT:
                time.sleep(pause)
                continue
        return


def _await_earlier_phases(run: Pass, desired: Desired, phase: Phase) -> None:
    awaited = [Phase.CRDS] if phase >= Phase.WORKLOADS else []
    begun = run.extension.applied_at
    if phase >= Phase.ADMISSION and begun and timezone.now() - begun < WAIT_FOR_WORKLOADS:
        awaited.append(Phase.WORKLOADS)
    if awaited:
        require_health(run, desired, (key for key in desired.objects if _phase(key) in awaited))


def _apply_one(run: Pass, desired: Desired, item: InventoryItem) -> None:
    try:
        live = write(run, item, desired.objects[item.key])
    except tuple(FAILURES) as error:
        raise Halt(FAILURES[type(error)], f"{item}: {_explain(item.key, error)}") from None
    metadata = live["metadata"]
    created = "" if run.live(item.locator) else metadata["uid"]
    run.remember(item.locator, metadata)
    item.applied_digest, item.fields_digest = desired.digests[item.key], own_fields_digest(metadata)
    item.uid, item.resource_version = metadata["uid"], metadata["resourceVersion"]
    item.health, item.health_message = judge(item.key, live)
    item.verified_version = item.resource_version
    with recording(run, item, created=created):
        item.save()


def _explain(key: ObjectKey, error: KubeError) -> str:
    if (key.group, key.kind) != ("", "Secret") or isinstance(error, ForbiddenError):
        return str(error)
    where = f" at {', '.join(error.fields)}" if error.fields else ""
    return f"the API server refused it{where}. Its answer is withheld, since it may quote the Secret's values."


def _phase(key: ObjectKey) -> Phase:
    return phase_of(key.group, key.kind)
