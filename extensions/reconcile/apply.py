"""Server-side apply, phase by phase, of just those objects that need it.

A change that fails holds back the changes of later phases, which may need it. Nothing holds back a repair.
"""

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import groupby

from django.utils import timezone

from extensions.apply.applier import Applier
from extensions.apply.batch import run_batch
from extensions.apply.collisions import Outgoing, is_consulted, is_taken, rivals, without_exclusives
from extensions.apply.types import OBJECT_ERRORS, Action, ApplyError, Failure, RecreationError, Target
from extensions.jobs.wake import wake_one
from extensions.kube.concurrency import together
from extensions.kube.errors import ForbiddenError, KubeError, ObstructedError, RejectedError, WebhookError
from extensions.locks.cel import REFUSES
from extensions.manifests.contents import pod_spec_path
from extensions.manifests.kinds import holds_user_data, is_crd
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import pointer
from extensions.manifests.phases import Phase, phase_of
from extensions.manifests.values import digest
from extensions.models import Drift, Health, InventoryItem, Reason, State
from extensions.models.status import Halt, listing
from extensions.reconcile.context import Desired, Pass, as_halt, merged
from extensions.reconcile.desired import last_applied
from extensions.reconcile.drift import drifts_to_repair
from extensions.reconcile.inventory import applier_for, target_for
from extensions.reconcile.observe import require_health
from extensions.reconcile.prune import prune_these
from extensions.reconcile.writing import Write, write_all

# Webhooks wait for their pods, lest they block the cluster. But some operators need them in order to start.
WAIT_FOR_WORKLOADS = timedelta(seconds=15)
CRD_SECONDS = 2
CRD_PAUSE_SECONDS = 0.03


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
    triable = [key for key in changing if f"{desired.locator(key).plural}.{key.group}" not in redefined]
    revision = desired.revision
    passed = revision.rehearsed if run.extension.reason == Reason.ROLLING_OUT else 0  # by the pass just before
    targets = (_rehearsed(run, desired, key, desired.objects[key]) for key in run.in_time(triable[passed:]))
    errors: dict[ObjectKey, Failure | None] = {}
    run_batch(
        applier_for(run),
        partial(Applier.apply, dry_run=True),
        targets,
        lambda results: errors.update((result.target.key, result.error) for result in results),
    )
    judged = (_refusal(run, desired, desired.objects[key], errors.get(key)) for key in triable)
    refusals, passed = list(filter(None, judged)), passed + len(errors)
    if (progress := 0 if refusals or passed >= len(triable) else passed) != revision.rehearsed:
        revision.rehearsed = progress
        with run.lease.holding():
            revision.save(update_fields=["rehearsed"])
    if progress:
        wake_one(run.extension.pk)
        raise Halt(Reason.ROLLING_OUT, f"{passed:,} of {len(triable):,} writes have been tried as dry runs.")
    if refusals:
        reason = Reason.LOCK_REFUSED if any(REFUSES in each.message for each in refusals) else Reason.APPLY_REJECTED
        halt = merged(refusals, listing(each.message for each in refusals))
        raise type(halt)(reason, halt.message)


def _rehearsed(run: Pass, desired: Desired, key: ObjectKey, manifest: Manifest) -> Target:
    target = target_for(run, desired.locator(key), manifest)
    with suppress(*OBJECT_ERRORS):  # `last_applied` may call the cluster
        if (item := run.inventory().get(key)) and applier_for(run).merges(target):
            return replace(target, last_applied=last_applied(run, item))
    return target


def _refusal(run: Pass, desired: Desired, manifest: Manifest, error: Failure | None) -> Halt | None:
    """None where the write would succeed, or where the failure of its dry run proves nothing."""
    key = ObjectKey.of(manifest)
    if not isinstance(error, RejectedError | WebhookError):  # it may only lack an object of an earlier phase
        return as_halt(key, error) if isinstance(error, RecreationError) else None
    if _in_the_way(run, desired, key, error):
        if (modest := without_exclusives(manifest)) == manifest:
            return None
        error = applier_for(run).apply(_rehearsed(run, desired, key, modest), dry_run=True).error
        return _refusal(run, desired, modest, error)
    return None if _is_self_inflicted(run, desired, error) else as_halt(key, error)


def apply(run: Pass, desired: Desired) -> None:
    _begin(run, desired)
    inventory = run.inventory()
    applied = {key for key in desired.objects if desired.is_applied(inventory[key])}
    drifts = drifts_to_repair(run, desired, applied)
    changes = {key for key in desired.objects if key not in applied or _would_take_now(run, desired, inventory[key])}
    to_write = [key for key in desired.objects if key in changes or key in drifts]
    halts: list[Halt] = []
    unsettled = [key for key in to_write if _phase(key) == Phase.CRDS]
    for phase, grouped in groupby(to_write, _phase):
        keys, is_held = list(grouped), not all(isinstance(halt, Deferred) for halt in halts)
        if phase >= Phase.WORKLOADS and not is_held:
            _let_crds_settle(run, desired, unsettled)
            unsettled = []
        if not is_held and changes.intersection(keys):
            try:
                _await_earlier_phases(run, desired, phase)
            except Halt as halt:
                halts.append(halt)
                is_held = True
        if not is_held:
            halts += _change(run, desired, [key for key in keys if key in changes], drifts)
        _repair(run, desired, [drifts[key] for key in keys if key in drifts and not drifts[key].repaired])
    if halts:
        raise merged(halts, listing(halt.message for halt in (*halts, *run.unrepaired.values())))


def apply_new_crds(run: Pass, desired: Desired) -> None:
    """Ahead of the rest. One that exists already is changed only in its turn."""
    crds = [key for key in desired.objects if is_crd(key)]
    if halts := _change(run, desired, [key for key in crds if not run.live(desired.locator(key))], {}):
        raise merged(halts, listing(halt.message for halt in halts))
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
    """A lone API server establishes a CRD in moments, which is far less than another pass would take.

    Discovery shows that moment. To read the CRDs again and again would only hold the server up.
    """
    awaited = {
        (f"{spec['group']}/{version['name']}", spec["names"]["plural"])
        for spec in (
            desired.objects[key]["spec"] for key in written if run.inventory()[key].health == Health.PROGRESSING
        )
        for version in spec["versions"]
        if version.get("served")
    }
    ends = time.monotonic() + CRD_SECONDS
    with suppress(*OBJECT_ERRORS):  # their health tells the rest
        while awaited and time.monotonic() < ends:
            versions = list({api_version for api_version, _ in awaited})
            served = dict(zip(versions, together(run.installer.plurals, versions), strict=True))
            if awaited := {
                (api_version, plural) for api_version, plural in awaited if plural not in served[api_version]
            }:
                time.sleep(CRD_PAUSE_SECONDS)


def _await_earlier_phases(run: Pass, desired: Desired, phase: Phase) -> None:
    awaited = [Phase.CRDS] if phase >= Phase.WORKLOADS else []
    begun = run.extension.applied_at
    if phase >= Phase.ADMISSION and begun and timezone.now() - begun < WAIT_FOR_WORKLOADS:
        awaited.append(Phase.WORKLOADS)
    if awaited:
        require_health(run, desired, (key for key in desired.objects if _phase(key) in awaited))


def _change(run: Pass, desired: Desired, keys: list[ObjectKey], drifts: Mapping[ObjectKey, Drift]) -> list[Halt]:
    writes = [Write(run.inventory()[key], desired.objects[key], desired.digests[key], drifts.get(key)) for key in keys]
    halts = []
    for key, error in write_all(run, writes).items():
        halt = as_halt(key, error)
        if isinstance(error, ApplyError):
            halts.append(halt)
            continue
        obstacles = _in_the_way(run, desired, key, error)
        if dropped := [obstacle for obstacle in obstacles if not desired.holds(obstacle.key)]:
            try:
                prune_these(run, desired, dropped)
                halts += _change(run, desired, [key], drifts)
            except Halt as blocked:
                halts.append(blocked)
        elif obstacles or _is_self_inflicted(run, desired, error):
            halts.append(Deferred(Reason.ROLLOUT_STUCK if obstacles else halt.reason, halt.message))
        else:
            halts.append(halt)
    return halts


def _repair(run: Pass, desired: Desired, drifts: list[Drift]) -> None:
    """An object whose change is held back is kept as it was last applied."""
    writes = []
    for drift in drifts:
        item = run.inventory()[drift.key]
        if manifest := desired.objects[item.key] if desired.is_applied(item) else last_applied(run, item):
            writes.append(Write(item, manifest, digest(manifest), drift))
    run.unrepaired |= {key: as_halt(key, error) for key, error in write_all(run, writes).items()}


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
