"""Trying all the writes of an upgrade or an adoption as dry runs first, so that no refusal leaves it half applied."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

from extensions.apply.applier import Applier
from extensions.apply.batch import run_batch
from extensions.apply.collisions import without_exclusives
from extensions.apply.types import OBJECT_ERRORS, Failure, RecreationError, Target
from extensions.kube.errors import RejectedError, WebhookError
from extensions.locks.cel import REFUSES
from extensions.manifests.kinds import is_crd
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.models import Reason, Revision
from extensions.models.status import Halt, listing
from extensions.reconcile.context import Desired, Pass, as_halt, merged
from extensions.reconcile.desired import last_applied
from extensions.reconcile.inventory import applier_for, target_for
from extensions.reconcile.obstacles import changing, in_the_way, is_self_inflicted

REFUSED = (Reason.APPLY_REJECTED, Reason.LOCK_REFUSED)


def rehearse(run: Pass, desired: Desired) -> None:
    """One that fits in a pass is made whole each time. A longer one keeps its place, at a refusal too."""
    extension, revision = run.extension, desired.revision
    if extension.applied_revision == revision or not (extension.applied_revision or extension.adopted_uids):
        return
    if revision.rehearsed and extension.has_begun(revision):  # its hooks are running
        return
    triable = _triable(run, desired)
    first = revision.rehearsed if extension.reason in (Reason.ROLLING_OUT, *REFUSED) else 0
    errors = _try(run, desired, triable[first:])
    judged = (
        (place, _refusal(run, desired, desired.objects[key], errors.get(key))) for place, key in enumerate(triable)
    )
    if refusals := {place: halt for place, halt in judged if halt}:
        keep_place(run, revision, min(refusals) if first else 0)
        reason = Reason.LOCK_REFUSED if any(REFUSES in each.message for each in refusals.values()) else REFUSED[0]
        halt = merged(list(refusals.values()), listing(each.message for each in refusals.values()))
        raise type(halt)(reason, halt.message)
    # Once a refusal has ended, what came before it was tried too long ago.
    passed = 0 if first and extension.reason in REFUSED else first + len(errors)
    keep_place(run, revision, passed if first or passed < len(triable) else 0)
    if passed < len(triable):
        raise run.to_be_continued(f"{passed:,} of {len(triable):,} writes have been tried as dry runs.")


def keep_place(run: Pass, revision: Revision, place: int) -> None:
    if revision.rehearsed != place:
        revision.rehearsed = place
        with run.lease.holding():
            revision.save(update_fields=["rehearsed"])


def _triable(run: Pass, desired: Desired) -> list[ObjectKey]:
    """A custom resource would be judged by the CRD that is being replaced."""
    keys = changing(run, desired)
    redefined = {key.name for key in keys if is_crd(key)}
    return [key for key in keys if f"{desired.locator(key).plural}.{key.group}" not in redefined]


def _try(run: Pass, desired: Desired, keys: list[ObjectKey]) -> dict[ObjectKey, Failure | None]:
    """As many as there is time for."""
    errors: dict[ObjectKey, Failure | None] = {}
    run_batch(
        applier_for(run),
        partial(Applier.apply, dry_run=True),
        (_target(run, desired, desired.objects[key]) for key in run.in_time(keys)),
        lambda results: errors.update((result.target.key, result.error) for result in results),
    )
    return errors


def _target(run: Pass, desired: Desired, manifest: Manifest) -> Target:
    key = ObjectKey.of(manifest)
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
    if in_the_way(run, desired, key, error):
        if (modest := without_exclusives(manifest)) == manifest:
            return None
        error = applier_for(run).apply(_target(run, desired, modest), dry_run=True).error
        return _refusal(run, desired, modest, error)
    return None if is_self_inflicted(run, desired, error) else as_halt(key, error)
