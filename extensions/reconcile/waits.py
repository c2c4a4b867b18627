"""What a change waits for: other extensions, its window and its wave. Neither a repair nor a rollback waits."""

from django.utils import timezone

from extensions.jobs.wake import wake
from extensions.models import Extension, Member, Reason, Revision, State
from extensions.models.status import Halt, halt_if
from extensions.planning.holds import has_hops_left
from extensions.planning.prerequisites import Prerequisite, declared_dependents, prerequisites_of
from extensions.reconcile.context import Desired, Pass
from extensions.windows import next_opening, waiting_for_window


def await_plans(extension: Extension) -> None:
    """Its objects and its grant depend on its dependencies' kinds, so it is not rendered before they are."""
    halt_if((each.standing for each in prerequisites_of(extension) if not each.revision), Reason.AWAITING_DEPENDENCIES)


def await_dependencies(run: Pass, desired: Desired) -> None:
    extension = run.extension
    if extension.depends_on and _may_wait(extension, desired.revision):
        named = (each for each in prerequisites_of(extension) if each.name in extension.depends_on)
        halt_if((each.standing for each in named if not _is_ready(each)), Reason.AWAITING_DEPENDENCIES)


def await_dependents(extension: Extension) -> None:
    """Their finalizers and delete hooks may need it. One that stays has been overruled by an administrator."""
    leaving = (each for each in declared_dependents(extension) if each.deleted_at)
    halt_if((f"It stays until the extension {each} is gone, which depends on it." for each in leaving), Reason.REMOVING)


def wake_dependents(extension: Extension) -> None:
    if waiting := [each.pk for each in declared_dependents(extension) if each.reason != Reason.HEALTHY]:
        wake(Extension.objects.filter(pk__in=waiting))


def wake_leaving_dependencies(extension: Extension) -> None:
    if extension.depends_on:
        wake(extension.cluster.extensions.filter(name__in=extension.depends_on).exclude(deleted_at=None))


def await_window(run: Pass, desired: Desired) -> None:
    extension, revision, now = run.extension, desired.revision, timezone.now()
    if not extension.hold_all_changes or not _may_wait(extension, revision):
        return
    if (opening := next_opening(extension.maintenance_windows, now)) > now:
        message = waiting_for_window(f"Revision {revision.number} ({revision.title})", opening)
        raise Halt(Reason.AWAITING_WINDOW, message)


def await_turn(run: Pass, desired: Desired) -> None:
    """The last of the waits, so that a set releases only a member that can begin at once."""
    extension, revision = run.extension, desired.revision
    member = Member.objects.filter(extension=extension).first() if _may_wait(extension, revision) else None
    if member and member.holds_back(extension):
        message = f"Revision {revision.number} ({revision.title}) waits for its turn in the set {extension}."
        raise Halt(Reason.AWAITING_TURN, message)


def _is_ready(prerequisite: Prerequisite) -> bool:
    """With what it declares, and at the end of its upgrade path."""
    extension, revision = prerequisite.extension, prerequisite.revision
    if not extension or not revision or extension.observed_generation != extension.generation:
        return False
    is_settled = revision.pk == extension.installed_revision_id and not extension.failure
    return extension.state == State.READY and is_settled and not has_hops_left(extension)


def _may_wait(extension: Extension, revision: Revision) -> bool:
    return not revision.rollback_of and not extension.has_begun(revision)
