"""When a rollout has failed, and going back from one that has."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from textwrap import shorten

from django.utils import timezone

from extensions.events.recording import record
from extensions.jobs.wake import wake_one
from extensions.models import Reason, Revision, State
from extensions.models.status import Halt, Stage, Trait, halt_if
from extensions.planning.crd_safety import crd_findings
from extensions.planning.discretion import concealed
from extensions.planning.drafts import Draft, draft_rollback
from extensions.planning.revisions import store_fallback
from extensions.reconcile.context import Failed, Pass

LONGEST_FAILURE = 500
UNWATCHED = timedelta(minutes=5)  # a rollout has a pass each minute, so no worker was running


def excuse_interruption(run: Pass) -> None:
    """The progress deadline counts only the time in which the rollout could go on."""
    extension = run.extension
    if not (extension.applied_at and extension.reconciled_at and extension.is_rolling_out):
        return
    since_last_pass = timezone.now() - max(extension.reconciled_at, extension.applied_at)
    reason = Reason(extension.reason)
    if _interrupts(reason) or reason == Reason.HOOK_FAILED or since_last_pass > UNWATCHED:
        run.lease.update(extension, excused_time=extension.excused_time + since_last_pass)


@contextmanager
def minding_failure(run: Pass, revision: Revision) -> Iterator[None]:
    """Keep on the revision why its rollout has failed, and go back if the extension asks for that."""
    try:
        yield
    except Halt as halt:
        if revision == run.extension.installed_revision or revision.fallback_id:
            raise
        if failure := _failure(run, revision, halt):
            _note(run, revision, failure)
            if remark := _go_back(run, revision):
                raise Halt(halt.reason, f"{halt.message}\n{remark}") from None
        elif halt.reason.facts.state == State.INSTALLING:  # what was refused or had failed is under way again
            _note(run, revision, "")
        raise


def _interrupts(reason: Reason) -> bool:
    return reason.facts.stage == Stage.GRANT or Trait.UNAUDITED in reason.facts.traits


def _failure(run: Pass, revision: Revision, halt: Halt) -> str:
    extension = run.extension
    is_late = revision == extension.applied_revision and extension.is_overdue
    if isinstance(halt, Failed):
        cause = halt.message
    elif is_late and not _interrupts(halt.reason) and halt.reason != Reason.HOOK_RUNNING:  # a hook has its own deadline
        cause = f"It was not ready after {extension.progress_deadline_minutes} minutes. {halt.message}"
    else:
        return ""
    return shorten(concealed(extension, run.redacted(cause)), LONGEST_FAILURE, placeholder="…")


def _note(run: Pass, revision: Revision, failure: str) -> None:
    if revision.failure != failure:
        revision.failure = failure
        with run.lease.holding():
            revision.save(update_fields=["failure"])


def _go_back(run: Pass, failed: Revision) -> str:
    """Give it a fallback, which the next pass works towards. Returns why that cannot be, where it is asked for."""
    extension = run.extension
    good, running = extension.installed_revision, extension.applied_revision
    if not (extension.rollback_on_failure and good and running) or failed.rollback_of or extension.pinned_revision_id:
        return ""
    if good.service_account != str(extension.service_account):
        return f"It does not go back to revision {good.number}, which was approved for another account."
    # A lock's grant changes the cluster before any pass does.
    has_written = extension.has_begun(failed) or extension.locked
    try:
        draft = _way_back(run, good) if has_written else None
    except Halt as obstacle:
        return f"It does not go back to revision {good.number}. {obstacle.message}"
    with run.lease.holding():
        failed.fallback = store_fallback(extension, draft) if draft else running.or_fallback
        failed.save(update_fields=["fallback"])
        outcome = f"goes back to revision {good.number}" if draft else f"stays at revision {running.number}"
        message = f"Revision {failed.number} ({failed.title}) has failed, so it {outcome}. {failed.failure}"
        record(extension.subject, "RolloutFailed", message, warning=True)
        wake_one(extension.pk)
    return ""


def _way_back(run: Pass, good: Revision) -> Draft:
    """The CRDs are checked first, since a revision that cannot be undone should keep its chance to get ready."""
    findings = crd_findings(run.installer, good.ordinary)
    halt_if((finding.message for finding in findings if finding.blocks), Reason.UNSAFE_CRD_CHANGE)
    return draft_rollback(run.extension, good)
