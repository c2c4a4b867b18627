"""Server-side apply, phase by phase, of just those objects that need it.

A change that fails holds back the changes of later phases, which may need it. Nothing holds back a repair.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import groupby

from django.utils import timezone

from extensions.apply.collisions import Outgoing, is_consulted, is_taken, rivals, without_exclusives
from extensions.apply.types import OBJECT_ERRORS, Action, ApplyError, Failure, RecreationError, Result
from extensions.events.recording import record
from extensions.kube.errors import ForbiddenError, KubeError, ObstructedError, RejectedError, WebhookError
from extensions.locks.cel import REFUSES
from extensions.manifests.contents import pod_spec_path
from extensions.manifests.kinds import holds_user_data, is_crd, is_stateful_set
from extensions.manifests.live.field_managers import own_fields_digest
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import pointer
from extensions.manifests.phases import Phase, phase_of
from extensions.manifests.values import digest
from extensions.models import Drift, InventoryItem, Reason, State
from extensions.models.status import Halt, listing
from extensions.reconcile.context import Desired, Pass, as_halt, merged
from extensions.reconcile.desired import last_applied
from extensions.reconcile.drift import drifts_to_repair, note_repaired
from extensions.reconcile.inventory import applier_for, recording, target_for
from extensions.reconcile.observe import assess, require_health
from extensions.reconcile.prune import prune_these

# Webhooks wait for their pods, lest they block the cluster. But some operators need them in order to start.
WAIT_FOR_WORKLOADS = timedelta(seconds=15)
CRD_PAUSES = (0.02, 0.05, 0.1, 0.1, 0.15, 0.2, 0.3)  # in seconds; each look reads the whole CRD


class Deferred(Halt):
    """A change fails until the rest of the revision is applied, so it holds none of that back."""


def rehearse(run: Pass, desired: Desired) -> None:
    """Try all the writes of an upgrade or an adoption as dry runs first, so that no refusal leaves it half applied."""
    running = run.extension.applied_revision
    if running == desired.revision or not (running or run.extension.adopted_uids):
        return
    changing = _changing(run, desired)
    # A custom resource would be judged by the CRD that is being replaced.
    redefined = {key.name for key in changing if is_crd(key)}
    triable = (key for key in changing if f"{desired.locator(key).plural}.{key.group}" not in redefined)
    refusals = list(filter(None, (_refusal(run, desired, key, desired.objects[key]) for key in triable)))
    if refusals:
        reason = Reason.LOCK_REFUSED if any(REFUSES in each.message for each in refusals) else Reason.APPLY_REJECTED
        halt = merged(refusals, listing(each.message for each in refusals))
        raise type(halt)(reason, halt.message)


def _refusal(run: Pass, desired: Desired, key: ObjectKey, manifest: Manifest) -> Halt | None:
    """None where the write would succeed, or where its failure now proves nothing."""
    applier, target = applier_for(run), target_for(run, desired.locator(key), manifest)
    with suppress(*OBJECT_ERRORS):
        if (item := run.inventory().get(key)) and applier.merges(target):  # `last_applied` may call the cluster
            target = replace(target, last_applied=last_applied(run, item))
    error = applier.apply(target, dry_run=True).error
    if not isinstance(error, RejectedError | WebhookError):  # it may only lack an object of an earlier phase
        return as_halt(key, error) if isinstance(error, RecreationError) else None
    if _in_the_way(run, desired, key, error):
        modest = without_exclusives(manifest)
        return None if modest == manifest else _refusal(run, desired, key, modest)
    return None if _is_self_inflicted(run, desired, error) else as_halt(key, error)


def apply(run: Pass, desired: Desired) -> None:
    _begin(run, desired)
    inventory = run.inventory()
    applied = {key for key in desired.objects if desired.is_applied(inventory[key])}
    drifts = drifts_to_repair(run, desired, applied)
    changes = {key for key in desired.objects if key not in applied or _would_take_now(run, desired, inventory[key])}
    to_write = [key for key in desired.objects if key in changes or key in drifts]
    halts: list[Halt] = []
    for phase, grouped in groupby(to_write, _phase):
        keys, is_held = list(grouped), not all(isinstance(halt, Deferred) for halt in halts)
        if phase >= Phase.WORKLOADS and not is_held:
            _let_crds_settle(run, desired, [key for key in to_write if _phase(key) == Phase.CRDS])
        if not is_held and changes.intersection(keys):
            try:
                _await_earlier_phases(run, desired, phase)
            except Halt as halt:
                halts.append(halt)
                is_held = True
        for key in keys:
            if key in changes and not is_held:
                try:
                    _change(run, desired, run.inventory()[key], drifts.get(key))
                    continue
                except Halt as halt:
                    halts.append(halt)
            if key in drifts:
                _repair(run, desired, run.inventory()[key], drifts[key])
    if halts:
        raise merged(halts, listing(halt.message for halt in (*halts, *run.unrepaired.values())))


def apply_new_crds(run: Pass, desired: Desired) -> None:
    """Ahead of the rest. One that exists already is changed only in its turn."""
    crds = [key for key in desired.objects if is_crd(key)]
    for key in crds:
        if not run.live(desired.locator(key)):
            _change(run, desired, run.inventory()[key], None)
    created = [key for key in crds if desired.is_applied(run.inventory()[key])]
    _let_crds_settle(run, desired, created)
    require_health(run, desired, created)


def _begin(run: Pass, desired: Desired) -> None:
    if (extension := run.extension).applied_revision != desired.revision:
        now = timezone.now()
        # A large bundle takes a while, during which the last pass's complaint would mislead.
        begun = {"state": State.INSTALLING, "reason": Reason.ROLLING_OUT, "message": "", "reason_since": now}
        clock = {"applied_at": now, "excused_time": timedelta()}
        run.lease.update(extension, applied_revision=desired.revision, repair_requested=True, **clock, **begun)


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


def _change(run: Pass, desired: Desired, item: InventoryItem, drift: Drift | None) -> None:
    if not (error := _apply_one(run, item, desired.objects[item.key], desired.digests[item.key], drift)):
        return
    halt = as_halt(item.key, error)
    if isinstance(error, ApplyError):
        raise halt
    obstacles = _in_the_way(run, desired, item.key, error)
    if dropped := [obstacle for obstacle in obstacles if not desired.holds(obstacle.key)]:
        prune_these(run, desired, dropped)
        _change(run, desired, run.inventory()[item.key], drift)
    elif obstacles or _is_self_inflicted(run, desired, error):
        raise Deferred(Reason.ROLLOUT_STUCK if obstacles else halt.reason, halt.message)
    else:
        raise halt


def _repair(run: Pass, desired: Desired, item: InventoryItem, drift: Drift) -> None:
    """An object whose change is held back is kept as it was last applied."""
    manifest = desired.objects[item.key] if desired.is_applied(item) else last_applied(run, item)
    if manifest and (error := _apply_one(run, item, manifest, digest(manifest), drift)):
        run.unrepaired[item.key] = as_halt(item.key, error)


def _apply_one(run: Pass, item: InventoryItem, manifest: Manifest, applied: str, drift: Drift | None) -> Failure | None:
    try:
        earlier = last_applied(run, item) if item.applied_digest != applied else None
        result = applier_for(run).apply(target_for(run, item.locator, manifest, earlier))
        if result.error:
            return result.error
        _store(run, item, result, applied)
    except OBJECT_ERRORS as error:  # of the reads before and after the write
        return error
    if drift:
        note_repaired(run, drift)
    return None


def _store(run: Pass, item: InventoryItem, result: Result, applied_digest: str) -> None:
    metadata = result.live["metadata"]
    item.unstored_fields = [pointer(path) for path in result.unstored]
    item.applied_digest, item.fields_digest = applied_digest, own_fields_digest(metadata)
    item.uid, item.resource_version = metadata["uid"], metadata["resourceVersion"]
    item.health, item.health_message = assess(run, result.target.manifest, result.live)
    item.verified_version, item.sealed_predecessor = item.resource_version, ""
    with recording(run, item, created="" if result.action is Action.CONFIGURED else item.uid):
        item.save()
        if result.action is Action.RECREATED:
            claims = " The volume claims that it has stay as they are." if is_stateful_set(item.key) else ""
            message = f"{item} is recreated, because a field that cannot change has to.{claims}"
            record(run.extension.subject, "Recreated", message)


def _would_take_now(run: Pass, desired: Desired, item: InventoryItem) -> bool:
    """Whether a write that the API server ignored in part would fare differently now."""
    if not item.unstored_fields:
        return False
    result = applier_for(run).apply(target_for(run, item.locator, desired.objects[item.key]), dry_run=True)
    # What a recreation would store is not known, and to find out would interrupt the object on every pass.
    is_in_place = result.action is Action.CONFIGURED and result.live["metadata"]["uid"] == item.uid
    return is_in_place and [pointer(path) for path in result.unstored] != item.unstored_fields


def _is_self_inflicted(run: Pass, desired: Desired, error: KubeError) -> bool:
    """Whether admission went by something that the rest of the revision changes, or by an own webhook that is down."""
    changing = set(_changing(run, desired))
    # A webhook's verdict is that of the pods behind it.
    may_relent = isinstance(error, WebhookError) or any(pod_spec_path(desired.objects[key]) for key in changing)
    return any(
        is_consulted(manifest, str(error))
        for key, manifest in desired.objects.items()
        if key in changing or (may_relent and "webhooks" in manifest)
    )


def _in_the_way(run: Pass, desired: Desired, key: ObjectKey, error: KubeError) -> list[InventoryItem]:
    """The extension's other objects that must go or change before the API server takes this one."""
    refusal, wanted = str(error), desired.objects[key]
    outgoing = [
        item
        for item in run.inventory().values()
        if item.key != key and not holds_user_data(item.key) and not desired.is_settled(item)
    ]
    alike = [item for item in outgoing if item.key[:2] == key[:2]] if is_taken(refusal) else []
    judges = [item for item in outgoing if item.group == "admissionregistration.k8s.io"]
    candidates = [Outgoing(live, desired.objects.get(item.key)) for item, live in _read(run, alike)]
    return [
        *(run.inventory()[rival] for rival in rivals(candidates, wanted, refusal)),
        *(item for item, live in _read(run, judges) if is_consulted(live, refusal)),
    ]


def _read(run: Pass, items: list[InventoryItem]) -> Iterator[tuple[InventoryItem, Manifest]]:
    for item in items:
        with suppress(ForbiddenError, ObstructedError):
            if (live := run.installer.get(item.locator)) and live["metadata"]["uid"] == item.uid:
                yield item, live


def _changing(run: Pass, desired: Desired) -> list[ObjectKey]:
    inventory = run.inventory()
    return [key for key in desired.objects if key not in inventory or not desired.is_applied(inventory[key])]


def _phase(key: ObjectKey) -> Phase:
    return phase_of(key.group, key.kind)
