"""What people do to a rollout: approve it, promote a wave, pause, resume and roll back."""

from collections.abc import Collection
from typing import Any, NamedTuple, cast

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, QuerySet

from extensions.actions.access import name_of
from extensions.actions.errors import ConflictError, StaleError
from extensions.actions.retries import retry_rollout
from extensions.actions.revisions import approve_revision, release_pin, roll_back
from extensions.actions.sets.declaring import held_set, locked_set, require_generation, require_manager
from extensions.events.recording import audience_of, record
from extensions.fleets.waves import MemberState, SetReason, clusters
from extensions.jobs.wake import wake_set
from extensions.models import Decision, Extension, ExtensionSet, Member, Revision, ServiceAccount
from extensions.models.sets import MemberQuerySet, shown_as
from extensions.rbac.risks import operator_risks

UNPLANNED = (MemberState.PLANNING, MemberState.UNREACHABLE, MemberState.SKIPPED, MemberState.HELD)


class Review(NamedTuple):
    """The same change, with the same gains, wherever it waits for approval."""

    digest: str
    revisions: list[Revision]

    @property
    def revision(self) -> Revision:
        return self.revisions[0]

    @property
    def risks(self) -> list[dict[str, Any]]:
        return [risk.as_json() for risk in operator_risks(self.revision.shown)]

    @property
    def clusters(self) -> list[str]:
        return [revision.extension.cluster.name for revision in self.revisions]


def reviews_of(user: User, extension_set: ExtensionSet) -> list[Review]:
    """What an approval of its generation is about, as far as this person may see it."""
    waiting = Revision.objects.filter(
        extension__in=_selected(extension_set).visible_to(user).values("extension"),
        extension__proposed_revision=F("pk"),
        extension__planned_generation=F("extension__generation"),
        decision=Decision.PENDING,
    )
    reviews: dict[str, Review] = {}
    in_turn = ("extension__membership__wave", "extension__cluster__name")
    for revision in waiting.select_related("extension__cluster", "extension__applied_revision").order_by(*in_turn):
        if shown_as(revision.extension.cluster_id, revision) in extension_set.shown:
            reviews.setdefault(revision.review_digest, Review(revision.review_digest, [])).revisions.append(revision)
    return list(reviews.values())


@transaction.atomic
def approve_set(
    user: User, extension_set: ExtensionSet, *, generation: int, digests: Collection[str] = (), note: str = ""
) -> ExtensionSet:
    """Approve what was shown for this generation, wherever this person may. With `digests`, only those reviews.

    It also holds for a member that has no plan yet, if that plan turns out to be one of these.
    """
    extension_set = held_set(user, extension_set)
    accounts = ServiceAccount.objects.approved_by(user)
    if not (approvable := _selected(extension_set).filter(extension__service_account__in=accounts)):
        raise PermissionDenied("Only an administrator or an approver on one of its clusters may approve the set.")
    require_generation(extension_set, generation)
    if not (reviews := reviews_of(user, extension_set)):
        raise ConflictError(f"Nothing of {extension_set} waits for approval. {extension_set.message}".strip())
    if digests and not (reviews := [review for review in reviews if review.digest in digests]):
        raise StaleError(f"What waits of {extension_set} has another digest, so nothing was approved.")
    approved, denials = 0, []
    for revision in sorted((each for review in reviews for each in review.revisions), key=lambda it: it.extension_id):
        try:
            approve_revision(user, revision, note=note, digest=revision.review_digest)
            approved += 1
        except PermissionDenied as denial:
            denials.append(denial)
    if not approved:
        raise denials[0]
    approvable.filter(state__in=UNPLANNED).update(consent=[review.digest for review in reviews], consent_by=user)
    return _noted(
        user, extension_set, "Approved", f"Generation {generation} was approved on {clusters(approved)}. {note}"
    )


@transaction.atomic
def promote_wave(user: User, extension_set: ExtensionSet, *, generation: int, wave: int | None = None) -> ExtensionSet:
    """Let the wave that waits for a person begin. With `wave`, only if it is that one."""
    extension_set = held_set(user, extension_set)
    members = _selected(extension_set).filter(wave=extension_set.wave, refusal="")
    if not members or members.exclude(extension__service_account__in=ServiceAccount.objects.approved_by(user)):
        _require_use(user, extension_set, members)
    require_generation(extension_set, generation)
    is_current = extension_set.observed_generation == generation and extension_set.wave not in extension_set.promoted
    if extension_set.reason != SetReason.AWAITING_PROMOTION or not is_current:
        raise ConflictError(f"No wave of {extension_set} waits for a person. {extension_set.message}".strip())
    if wave not in (None, extension_set.wave):
        raise StaleError(f"It is wave {extension_set.wave} of {extension_set} that waits.")
    extension_set.promoted.append(cast(int, extension_set.wave))
    return _noted(user, extension_set, "Promoted", f"Wave {extension_set.wave} of generation {generation} may begin.")


@transaction.atomic
def prune_set(user: User, extension_set: ExtensionSet, *, generation: int) -> ExtensionSet:
    """Let it uninstall from the clusters that it no longer selects, where those are too many to go unasked."""
    extension_set = locked_set(user, extension_set, generation)
    if extension_set.reason != SetReason.AWAITING_PRUNING or extension_set.observed_generation != generation:
        raise ConflictError(f"No uninstall of {extension_set} waits for a person.")
    _require_use(user, extension_set, leaving := extension_set.members.filter(wave=None))
    return _noted(user, extension_set, "PruningConfirmed", f"It may leave {clusters(leaving.update(may_go=True))}.")


@transaction.atomic
def pause_set(user: User, extension_set: ExtensionSet) -> ExtensionSet:
    """No further cluster begins. Those that have begun go on, and all are still repaired."""
    extension_set = locked_set(user, extension_set)
    if extension_set.paused_by:
        return extension_set
    extension_set.paused_by = name_of(user)
    _call_back(extension_set)
    return _noted(user, extension_set, "Paused", f"The rollout of {extension_set} was paused.")


@transaction.atomic
def resume_set(user: User, extension_set: ExtensionSet) -> ExtensionSet:
    """End a pause. With none, try again what was rolled back or has failed."""
    extension_set = locked_set(user, extension_set)
    _require_use(user, extension_set, _selected(extension_set).filter(refusal=""))
    if extension_set.paused_by:
        extension_set.paused_by = ""
    elif extension_set.rolled_back_by:
        extension_set.rolled_back_by = ""
        _turn_round(extension_set)
    elif not _try_again(user, extension_set):
        return extension_set
    return _noted(user, extension_set, "Resumed", f"The rollout of {extension_set} was resumed.")


@transaction.atomic
def roll_back_set(user: User, extension_set: ExtensionSet, *, generation: int | None = None) -> ExtensionSet:
    """Pin each cluster that has changed to what it ran before, until the set declares other content or is resumed."""
    extension_set = locked_set(user, extension_set, generation)
    if not _selected(extension_set).exclude(former_revision=None):
        raise ConflictError(f"No cluster of {extension_set} ran anything before, so there is nothing to go back to.")
    changed = list(moved_members(extension_set).order_by("extension"))
    if extension_set.rolled_back_by and not changed:
        return extension_set
    extension_set.rolled_back_by, extension_set.promoted, extension_set.has_ended = name_of(user), [], False
    _turn_round(extension_set)
    _require_use(user, extension_set, moved_members(extension_set))
    for member in changed:
        roll_back(user, cast(Revision, member.former_revision))
    Member.objects.filter(pk__in=[member.pk for member in changed]).update(is_pinned=True)
    _call_back(extension_set)
    return _noted(user, extension_set, "RollbackRequested", f"{extension_set} goes back on {clusters(len(changed))}.")


def moved_members(extension_set: ExtensionSet) -> MemberQuerySet:
    """Those that have left what they ran before this rollout, or are free to at any moment."""
    had_one = _selected(extension_set).filter(former_revision__isnull=False, extension__deleted_at=None)
    unchanged = had_one.filter(extension__applied_revision=F("former_revision"))
    staying = unchanged.filter(is_released=False) | unchanged.filter(state=MemberState.READY)
    return had_one.exclude(pk__in=staying).filter(extension__pinned_revision=None)


def _try_again(user: User, extension_set: ExtensionSet) -> bool:
    """Whether any member had failed, or was rolled back by hand."""
    stopped = _selected(extension_set).filter(state__in=(MemberState.FAILED, MemberState.BLOCKED), refusal="")
    extensions = Extension.objects.filter(membership__in=stopped).order_by("pk")
    tried = [each for each in extensions if each.held_by_pin or each.failure]
    for extension in tried:
        (release_pin if extension.held_by_pin else retry_rollout)(user, extension)
    return bool(tried)


def _turn_round(extension_set: ExtensionSet) -> None:
    """No approval of the one direction holds for the other."""
    extension_set.generation, extension_set.shown = extension_set.generation + 1, []
    extension_set.members.update(consent=[])


def _call_back(extension_set: ExtensionSet) -> None:
    """A member that was released, and is held up by something else, must not begin later."""
    begun = Extension.objects.filter(proposed_revision=F("applied_revision"), planned_generation=F("generation"))
    extension_set.members.exclude(extension__in=begun).update(is_released=False)


def _selected(extension_set: ExtensionSet) -> MemberQuerySet:
    return Member.objects.filter(extension_set=extension_set).exclude(wave=None)


def _require_use(user: User, extension_set: ExtensionSet, members: QuerySet[Member]) -> None:
    """The set has its author's access, which a teammate must not borrow."""
    require_manager(user, extension_set)
    if members.exclude(extension=None).exclude(extension__service_account__in=ServiceAccount.objects.usable_by(user)):
        raise PermissionDenied(f"{extension_set} has clusters on which none of your teams may use its account.")


def _noted(user: User, extension_set: ExtensionSet, reason: str, message: str) -> ExtensionSet:
    """Until the rollout has looked again, the status does not describe it."""
    extension_set.observed_generation = min(extension_set.observed_generation, extension_set.generation - 1)
    extension_set.save()
    record(extension_set.subject, reason, message.strip(), actor=name_of(user), **audience_of(extension_set))
    wake_set(extension_set.name)
    return extension_set
