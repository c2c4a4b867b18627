"""One sync of a Git folder. A commit is applied whole or not at all, and one that is not applied prunes nothing."""

import logging
from dataclasses import replace
from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied, ValidationError
from django.template.defaultfilters import pluralize
from django.utils import timezone

from extensions.actions.access import FolderActor, name_of
from extensions.actions.errors import placed
from extensions.actions.gitops.applying import UNCHANGED, apply_documents
from extensions.errors import InputError
from extensions.events.recording import audience_of, record
from extensions.ingest.declarations import Reading, read_declarations
from extensions.jobs.dispatch import sweep_on_commit
from extensions.jobs.kinds import SYNCS
from extensions.jobs.leases import Lease, LeaseLostError
from extensions.models import FolderState, GitFolder, RegistryCredential
from extensions.models.database import SESSION_LOST
from extensions.models.jobs import jittered
from extensions.models.registries import access_of
from extensions.models.status import listing
from extensions.registry.git import SHORT_HASH, Commit
from extensions.syncs.records import claim, hand_over, is_intact, prune

log = logging.getLogger(__name__)

RETRY_PRUNING = timedelta(seconds=30)


def sync(folder_id: int) -> None:
    """Run one sync, if the folder is due and no other worker has it."""
    if lease := SYNCS.claim(folder_id):
        with lease.running():
            _attempt(lease)
        sweep_on_commit(SYNCS)  # its host is free


def _attempt(lease: Lease[GitFolder]) -> None:
    folder, reading = lease.read("team", "user"), None
    if folder.paused_by:
        return lease.release()
    try:
        if refusal := FolderActor.of(folder).refusal():
            raise InputError(refusal)
        is_settled = folder.state == FolderState.READY and is_intact(folder)
        if reading := _read(folder, folder.commit if is_settled else ""):
            _apply(lease, reading)
        else:
            lease.release(_next_poll(folder), synced_at=timezone.now())
    except (LeaseLostError, *SESSION_LOST):
        raise
    except (InputError, PermissionDenied, ValidationError) as error:
        _fail(lease, listing(placed(error) if isinstance(error, ValidationError) else str(error).splitlines()), reading)
    except Exception as error:
        log.exception("A sync of %s failed.", folder)
        _fail(lease, f"The sync ended with an unexpected {type(error).__name__}.", reading)


def _read(folder: GitFolder, known: str) -> Reading | None:
    # With no mirror, which any member of the team could point at a repository of their own.
    access = replace(access_of(RegistryCredential.objects.filter(team=folder.team)), mirrors={})
    return read_declarations(folder.url, folder.ref, folder.path, access, known)


def _apply(lease: Lease[GitFolder], reading: Reading) -> None:
    if reading.problems:
        raise InputError(*reading.problems)
    commit = reading.commit
    with lease.holding() as folder:
        user = FolderActor.of(folder, commit).principal()
        hand_over(folder, reading.documents)
        results = apply_documents(user, reading.documents, kinds=folder.kinds)
        claim(folder, commit.hash, results)
        _announce(user, folder, commit, sum(result["outcome"] != UNCHANGED for result in results))
    with lease.holding() as folder:  # apart, since pruning takes its locks in the opposite order of kinds
        pruning = prune(user, folder, is_empty=not results)
        if pruning.waits and pruning.message != folder.message:
            record(folder.subject, "PruningWaits", pruning.message, warning=True, **audience_of(folder))
        warnings = (f"{result['source']}: {warning}" for result in results for warning in result["warnings"])
        lease.release(
            RETRY_PRUNING if pruning.message and not pruning.waits else _next_poll(folder),
            state=FolderState.NEEDS_APPROVAL if pruning.waits else FolderState.READY,
            message=pruning.message or listing(warnings if results else ["The folder has no declarations."]),
            commit=commit.hash,
            commit_author=commit.author,
            commit_subject=commit.subject,
            synced_at=timezone.now(),
            failures=0,
            stalled_at=None,
        )


def _announce(user: User, folder: GitFolder, commit: Commit, changed: int) -> None:
    if commit.hash != folder.commit or changed or folder.failures:
        changes = {"commit": {"from": folder.commit or None, "to": commit.hash}, "author": {"to": commit.author}}
        records = f"{changed} record{pluralize(changed)}"
        message = f"The commit {commit.hash[:SHORT_HASH]} ({commit.subject}) has changed {records}."
        record(folder.subject, "Synced", message, actor=name_of(user), changes=changes, **audience_of(folder))


def _fail(lease: Lease[GitFolder], problem: str, reading: Reading | None) -> None:
    if reading:
        commit = reading.commit
        problem = f"Nothing of the commit {commit.hash[:SHORT_HASH]} by {commit.author} was applied.\n{problem}"
    with lease.holding() as folder:
        if problem != folder.message:
            record(folder.subject, "SyncFailed", problem, warning=True, **audience_of(folder))
        folder.failures += 1
        lease.release(
            min(filter(None, [folder.back_off, _next_poll(folder)])),  # the commit that fixes it is not kept waiting
            state=FolderState.FAILED,
            message=problem,
            failures=folder.failures,
            stalled_at=None if reading else lease.stalled_at(),
        )


def _next_poll(folder: GitFolder) -> timedelta | None:
    return jittered(folder.poll_minutes * 60) if folder.poll_minutes else None
