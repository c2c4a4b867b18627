"""What a pass works towards: the target revision, and from it the exact objects that are sent to the cluster."""

import operator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from django.utils import timezone

from extensions.bundles.certificates import with_certificates
from extensions.kube.discovery import Locator
from extensions.kube.errors import ForbiddenError, ImpersonationDeniedError, ObstructedError
from extensions.manifests.hooks import is_awaited
from extensions.manifests.live.sending import as_sent
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.phases import Phase, in_apply_order, phase_of
from extensions.manifests.values import digest
from extensions.models import Decision, Extension, Health, HookState, InventoryItem, Reason, Revision
from extensions.models.status import Halt, listing
from extensions.planning.drafts import draft_revision, is_outdated
from extensions.planning.holds import settle_pin
from extensions.planning.locks import lock_of
from extensions.planning.prerequisites import kinds_digest
from extensions.planning.revisions import follows_unseen_source, store_revision
from extensions.reconcile.context import Desired, Pass, absent_namespaces
from extensions.reconcile.health import HealthVerdict
from extensions.reconcile.hook_jobs import hook_outcome
from extensions.reconcile.waits import await_plans
from extensions.sources import choose_bundle


def choose_target(run: Pass, *, render_again: bool = False) -> Revision:
    """The revision that the declaration stands for, once it is approved. If that has failed, its fallback."""
    extension = run.extension
    try:
        proposal = _proposal(run, render_again)
        _require_approval(proposal)
    except Halt:
        if extension.target_revision != extension.applied_revision:
            _await_running_hook(run)
            # Nobody asks for the earlier target any more, so no grant may cover it.
            run.lease.update(extension, target_revision=extension.applied_revision)
        raise
    if extension.target_revision != (revision := proposal.or_fallback):
        _await_running_hook(run)
        run.lease.update(extension, target_revision=revision)
    is_held_back = (
        extension.pinned_revision
        or (proposal == extension.applied_revision and extension.resolution.get("path"))
        or follows_unseen_source(extension, proposal)
    )
    # Unless someone has made another change meanwhile, which this revision does not hold.
    unchanged = Extension.objects.filter(pk=extension.pk, generation=extension.generation)
    if extension.scrutiny and not is_held_back and unchanged.update(scrutiny={}):
        extension.scrutiny = {}
    return revision


def _await_running_hook(run: Pass) -> None:
    """To leave the target now would kill its Job, a migration perhaps. One that is stuck or late holds nothing up."""
    if not (target := run.extension.target_revision) or not target.hooks:
        return
    for row in target.hook_runs.filter(state=HookState.RUNNING):
        verdict = HealthVerdict(Health.FAILING)
        with suppress(ForbiddenError, ImpersonationDeniedError):
            live = run.installer.get(Locator.of(target.hooks[row.position].manifest, target.kinds))
            verdict = hook_outcome(run.installer, live) if live and is_awaited(row.key) else verdict
        if verdict == HealthVerdict(Health.PROGRESSING) and not row.is_overdue(run.extension):
            raise Halt(Reason.HOOK_RUNNING, f"The {row} of revision {target.number} is running. The change follows.")
        ending = {"state": HookState.FAILED, "message": "Another revision has taken the place of its own."}
        with run.lease.holding():
            ended = {"state": HookState.SUCCEEDED} if verdict.health == Health.HEALTHY else ending
            target.hook_runs.filter(pk=row.pk, state=row.state).update(finished_at=timezone.now(), **ended)


def _proposal(run: Pass, render_again: bool) -> Revision:
    extension = run.extension
    if extension.pinned_revision_id:
        settle_pin(extension, run.discovery)
    is_planned = extension.planned_generation == extension.generation
    choice = None if extension.pinned_revision else choose_bundle(extension)
    if choice and choice.resolution != extension.resolution:
        run.lease.update(extension, resolution=choice.resolution)
    is_same = not choice or choice.bundle == extension.bundle
    if extension.proposed_revision and is_planned and is_same and not (render_again or is_outdated(extension)):
        return extension.proposed_revision
    if is_planned and not is_same:  # the source has moved on, so the proposal is void even if no other can be drafted
        run.lease.update(extension, proposed_revision=None)
    if choice:
        await_plans(extension)
    kinds = kinds_digest(extension)  # first, so that a change of them during the render is noticed
    draft = draft_revision(extension, choice, run.discovery, run.installer)
    with run.lease.holding():
        revision = store_revision(extension, draft)
        planned = {"planned_generation": extension.generation, "planned_kinds": kinds, "renew_at": draft.renew_at}
        run.lease.update(extension, proposed_revision=revision, **planned)
        if choice:
            chosen = {"bundle": choice.bundle, "image": choice.image, "catalog": choice.catalog}
            # Not over what a person has declared meanwhile.
            Extension.objects.filter(pk=extension.pk, generation=extension.generation).update(**chosen)
    return revision


def _require_approval(revision: Revision) -> None:
    name = f"Revision {revision.number} ({revision.title})"
    if revision.decision == Decision.REJECTED:
        raise Halt(Reason.REVISION_REJECTED, f"{name} was rejected by {revision.decided_by}. {revision.note}".strip())
    if revision.decision != Decision.APPROVED:
        gained = listing(right["description"] for right in revision.permissions_added)
        raise Halt(Reason.AWAITING_APPROVAL, f"{name} waits. {' '.join(revision.waits_because)}\n{gained}".strip())


def desired_state(run: Pass, revision: Revision) -> Desired:
    extension = run.extension
    objects = {ObjectKey.of(manifest): manifest for manifest in revision.ordinary}
    lost: frozenset[str] = frozenset()
    if revision == extension.installed_revision:
        shipped = {key.name for key in objects if key.kind == "Namespace"}
        lost = absent_namespaces(run, {key.namespace for key in objects} - {"", extension.namespace} - shipped)

    send = partial(as_sent, extension=extension.name, package=revision.package)
    ready = {key: send(manifest) for key, manifest in objects.items() if key.namespace not in lost}
    hooks = [hook._replace(manifest=send(hook.manifest)) for hook in revision.hooks]
    if lock := lock_of(extension, revision) if extension.locked else None:
        # A hook's roles stand in the grant, so they stay, and are looked after like any other.
        ready |= {hook.key: lock.granted[hook.key] for hook in hooks if hook.key in lock.granted}
        ready = {ObjectKey.of(manifest): manifest for manifest in in_apply_order(ready.values())}
    target = extension.target_revision
    upcoming = map(ObjectKey.of, target.manifests) if target and target != revision and target.hooks else ()
    return Desired(revision, ready, lost, hooks=hooks, upcoming=frozenset(upcoming), lock=lock)


def certified(run: Pass, desired: Desired) -> Desired:
    """With the certificates that are on the cluster, or with new ones where those will not do."""
    objects = with_certificates(
        desired.objects.values(), timezone.now(), lambda key: run.installer.get(desired.locator(key))
    )
    if all(map(operator.is_, objects, desired.objects.values())):
        return desired  # with the digests that it has worked out
    return replace(desired, objects=dict(zip(desired.objects, objects, strict=True)))


def readable(run: Pass, desired: Desired) -> Desired:
    """Without the objects that the cluster cannot serve now, whose conversion webhook may be what needs repair.

    A new revision does without custom resources only, since no other phase waits for those.
    """
    unreadable = {}
    for key in desired.objects:
        try:
            run.live(desired.locator(key))
        except ObstructedError as error:
            if desired.revision != run.extension.installed_revision and phase_of(key.group, key.kind) != Phase.OTHER:
                raise Halt(Reason.ROLLOUT_STUCK, f"{key}: {error}") from None
            unreadable[key] = str(error)
    objects = {key: manifest for key, manifest in desired.objects.items() if key not in unreadable}
    return replace(desired, objects=objects, unreadable=unreadable) if unreadable else desired


def last_applied(run: Pass, item: InventoryItem) -> Manifest | None:
    """The manifest with which an object was last written, where a revision that is still in play gives it."""
    for revision in run.former_revisions if item.applied_digest else ():
        if revision not in run.former_states:
            run.former_states[revision] = state = desired_state(run, revision)
            with suppress(ForbiddenError, ObstructedError):
                run.former_states[revision] = certified(run, state)
        manifest = run.former_states[revision].objects.get(item.key)
        if manifest and digest(manifest) == item.applied_digest:
            return manifest
    return None
