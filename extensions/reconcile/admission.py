"""Which revision a pass works towards."""

from extensions.models import Decision, Extension, Reason, Revision
from extensions.planning.drafts import draft_revision
from extensions.planning.halts import Halt, listing
from extensions.planning.revisions import store_revision
from extensions.reconcile.context import Pass


def admitted_revision(run: Pass) -> Revision:
    """The revision that the declaration stands for, once it may be applied."""
    extension = run.extension
    try:
        revision = _proposal(run)
        _require_approval(revision)
    except Halt:
        if extension.target_revision != extension.applied_revision:
            # Nobody asks for the earlier target any more, so no grant may cover it.
            run.lease.update(extension, target_revision=extension.applied_revision)
        raise
    if extension.target_revision != revision:
        run.lease.update(extension, target_revision=revision)
    if extension.scrutiny and not extension.pinned_revision:
        # Unless someone has made another change meanwhile, which this revision does not hold.
        Extension.objects.filter(pk=extension.pk, generation=extension.generation).update(scrutiny={})
    return revision


def _proposal(run: Pass) -> Revision:
    extension = run.extension
    if extension.proposed_revision and extension.planned_generation == extension.generation:
        return extension.proposed_revision
    draft = draft_revision(extension, run.discovery)
    with run.lease.holding():
        revision = store_revision(extension, draft)
        run.lease.update(extension, proposed_revision=revision, planned_generation=extension.generation)
    return revision


def _require_approval(revision: Revision) -> None:
    name = f"Revision {revision.number} ({revision.title})"
    if revision.decision == Decision.REJECTED:
        raise Halt(Reason.REVISION_REJECTED, f"{name} was rejected by {revision.decided_by}. {revision.note}".strip())
    if revision.decision != Decision.APPROVED:
        gained = listing(right["description"] for right in revision.permissions_added)
        raise Halt(Reason.AWAITING_APPROVAL, f"{name} waits. {' '.join(revision.waits_because)}\n{gained}".strip())
