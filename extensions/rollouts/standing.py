"""What an extension's status means for the rollout that it is in."""

from datetime import datetime, timedelta

from extensions.fleets.waves import MemberState
from extensions.models import Decision, Extension, ExtensionSet, HeldByPin, Member, Reason, State
from extensions.models.status import Trait
from extensions.planning.holds import has_hops_left, pin_hold
from extensions.windows import next_opening, waiting_for_window

SILENT_FOR = timedelta(seconds=15)  # before a cluster is skipped, so that one lost request does not skip a canary
BY_REASON = {
    Reason.QUEUED: MemberState.PLANNING,
    Reason.SOURCE_PENDING: MemberState.PLANNING,
    Reason.AWAITING_TURN: MemberState.WAITING,
    Reason.CLUSTER_UNREACHABLE: MemberState.UNREACHABLE,
    Reason.CREDENTIAL_REJECTED: MemberState.UNREACHABLE,
    Reason.SOURCE_UNAVAILABLE: MemberState.BLOCKED,
    Reason.INTERNAL_ERROR: MemberState.BLOCKED,
}
BY_STATE: dict[str, MemberState] = {
    State.NEEDS_PERMISSIONS: MemberState.NEEDS_PERMISSIONS,
    State.INSTALLING: MemberState.PROGRESSING,
    State.DEGRADED: MemberState.FAILED,
    State.BLOCKED: MemberState.BLOCKED,
    State.UNINSTALLING: MemberState.BLOCKED,
}


def standing_of(member: Member, extension_set: ExtensionSet, now: datetime) -> tuple[MemberState, str]:
    extension = member.extension
    if not member.wave:
        return MemberState.UNMATCHED, _unmatched(member)
    if member.refusal:
        return MemberState.BLOCKED, member.refusal
    if not extension or extension.observed_generation != extension.generation:
        return MemberState.PLANNING, ""
    state = _state_of(extension)
    if extension.held_by_pin and not member.is_pinned:
        is_verdict = extension.held_by_pin == HeldByPin.DECLARATION  # somebody went back from this very change
        return MemberState.FAILED if is_verdict else MemberState.BLOCKED, pin_hold(extension)
    if member.is_pinned and state == MemberState.READY:
        return MemberState.ROLLED_BACK, ""
    if state == MemberState.UNREACHABLE and _is_skipped(member, extension, extension_set, now):
        return MemberState.SKIPPED, extension.message
    if state == MemberState.WAITING:
        return (MemberState.PROGRESSING, "") if member.is_released else _waiting(extension, extension_set, now)
    return state, extension.message or extension.failure


def _is_skipped(member: Member, extension: Extension, extension_set: ExtensionSet, now: datetime) -> bool:
    """A silence that began after the cluster took the change may be the change's doing."""
    has_taken_it = member.is_released and extension.applied_revision_id != member.former_revision_id
    is_innocent = extension_set.has_ended or not has_taken_it
    return extension_set.skip_unreachable and is_innocent and now - extension.reason_since >= SILENT_FOR


def _waiting(extension: Extension, extension_set: ExtensionSet, now: datetime) -> tuple[MemberState, str]:
    """To its members, a newer version that the set has found is a declared change. So the set minds their windows."""
    is_automatic_upgrade = extension_set.is_automatic and extension.applied_revision_id
    if is_automatic_upgrade and (opening := next_opening(extension.maintenance_windows, now)) > now:
        return MemberState.HELD, waiting_for_window("It", opening)
    return MemberState.WAITING, extension.message


def _state_of(extension: Extension) -> MemberState:
    reason, decision = Reason(extension.reason), extension.proposed_revision and extension.proposed_revision.decision
    if extension.failure:
        return MemberState.FAILED
    if reason == Reason.AWAITING_APPROVAL:
        return MemberState.NEEDS_APPROVAL if decision == Decision.PENDING else MemberState.PLANNING
    if reason in BY_REASON:
        return BY_REASON[reason]
    if decision == Decision.REJECTED:  # then its reason is about the revision that runs
        return MemberState.BLOCKED
    if reason == Reason.HEALTHY:  # which it also is between two hops of an upgrade
        is_there = any((each["type"], each["status"]) == ("Ready", "True") for each in extension.conditions)
        return MemberState.READY if is_there else MemberState.PROGRESSING
    if Trait.DRIFT in reason.facts.traits:  # what others do to it says nothing of the change
        is_there = extension.proposed_revision_id == extension.installed_revision_id and not has_hops_left(extension)
        return MemberState.READY if is_there else MemberState.PROGRESSING
    return BY_STATE.get(extension.state, MemberState.HELD)


def _unmatched(member: Member) -> str:
    if member.extension and member.extension.deleted_at:
        return "The set no longer selects this cluster, and it is being uninstalled."
    if member.may_go and member.refusal:
        return f"The set no longer selects this cluster, and cannot uninstall it. {member.refusal}"
    return "The set no longer selects this cluster. Its extension stays as it is."
