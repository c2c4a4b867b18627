"""Pulling one image, chart or folder in Git, for those who wait for it or follow it."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, TypeVar, cast

from django.db.models.functions import Now
from django.utils import timezone

from extensions.bundles.helm.chart import Chart
from extensions.errors import InputError
from extensions.ingest.artifacts import PULL_SECONDS, Artifact, NoVersionError, TooSlowError, within
from extensions.ingest.charts import fetch_chart
from extensions.ingest.checks import run_check
from extensions.ingest.dependencies import completed
from extensions.ingest.git import fetch_git
from extensions.ingest.images import pull_bundle
from extensions.jobs.kinds import PULLS
from extensions.jobs.leases import Lease
from extensions.jobs.wake import wake
from extensions.models import Bundle, Extension, ImageCheck, Pull, Reason, RegistryCredential
from extensions.models.jobs import Job, jittered
from extensions.models.registries import access_of
from extensions.models.status import listing
from extensions.registry.images import RegistryError
from extensions.registry.transport import Deadline
from extensions.sources.checks import CheckPending
from extensions.sources.pulls import PullPending

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 10
NEWS = frozenset({"pinned", "resolution", "problem"})  # a poll that changes none of these wakes nobody

Result = TypeVar("Result")


def pull_now(fetch: Callable[[], Result], seconds: float = PATIENCE_SECONDS) -> Result:
    """Call something that uses `sources.pulls` or `sources.checks`, and do in this process what it would wait for.

    It raises what a pass would see. A pull that takes longer than `seconds` is left to a worker.
    """
    try:
        return fetch()
    except PullPending as pending:
        _hasten(Pull, pending.pull_id)
        pull_image(pending.pull_id, seconds)
    except CheckPending as pending:
        _hasten(ImageCheck, pending.check_id)
        run_check(pending.check_id, seconds)
    return fetch()


def _hasten(model: type[Job], pk: int) -> None:
    """It was made due by this process's clock, which may be ahead of the database's."""
    model._default_manager.filter(pk=pk, due_at__gt=Now(), due_at__lte=timezone.now()).update(due_at=Now())


def pull_image(pull_id: int, seconds: float | None = None) -> None:
    """Make one attempt, if the pull is due and no other worker has it."""
    begun = timezone.now()
    if lease := PULLS.claim(pull_id):
        with lease.running():
            _attempt(lease, begun, seconds)


def _attempt(lease: Lease[Pull], begun: datetime, seconds: float | None) -> None:
    pull, reason = lease.read(), Reason.SOURCE_UNAVAILABLE
    try:
        fetch = _fetcher(pull)
        if pull.source:  # from here on, what is not the host's fault is the content's
            reason = Reason.INVALID_BUNDLE
        artifact = within(seconds, fetch)
        bundle = pull.bundle if artifact.files is None else Bundle.objects.store(artifact.files)
    except TooSlowError:
        lease.release(due_at=begun)
    except NoVersionError as error:
        _fail(lease, pull, listing(error.problems), Reason.NO_VERSION)
    except RegistryError as error:
        _fail(lease, pull, listing(error.problems))
    except InputError as error:
        _fail(lease, pull, f"{pull.reference}: {listing(error.problems)}", reason)
    except Exception as error:
        log.exception("The pull of %s failed.", pull)
        _fail(lease, pull, f"The pull of {pull.reference} ended with an unexpected {type(error).__name__}.")
    else:
        _finish(
            lease,
            jittered(Pull.POLL_SECONDS) if artifact.moves else None,
            bundle=bundle,
            pinned=artifact.pinned,
            resolution={"version": artifact.version, "explanation": artifact.explanation, "moves": artifact.moves},
            validators=artifact.validators,
            pulled_at=begun,
            failed_at=None,
            stalled_at=None,
            failures=0,
            problem="",
        )


def _fetcher(pull: Pull) -> Callable[[], Artifact]:
    """With all that it needs from the database, since it runs on a thread that may be left behind."""
    credentials = RegistryCredential.objects.filter(pk__in=pull.credential_ids)
    access, source, deadline = access_of(credentials), pull.source, Deadline(PULL_SECONDS)
    if not source:
        return lambda: Artifact(*pull_bundle(pull.reference, access))
    # A range moves by itself, so a team's mirror would let a member put other code in its place, unapproved.
    access = replace(access, mirrors=access_of(credentials.for_catalogs()).mirrors)
    known = Artifact(None, pull.pinned, validators=pull.validators, **pull.resolution) if pull.bundle_id else None

    def with_dependencies(fetch: Callable[[], Artifact]) -> Artifact:
        artifact = fetch()
        return replace(artifact, files=artifact.files and completed(artifact.files, access, deadline))

    if "chart" in source:
        wanted = source["repository"], source["chart"], source.get("version", "")
        return partial(with_dependencies, partial(fetch_chart, *wanted, access, deadline, known))
    if "git" in source:
        return partial(fetch_git, source["git"], source.get("ref", ""), source.get("path", ""), access, deadline, known)
    upload = cast(Chart, Bundle.objects.get(digest=source["bundle"]).load())
    return partial(with_dependencies, partial(Artifact, upload.files, ""))


def _fail(lease: Lease[Pull], pull: Pull, problem: str, reason: Reason = Reason.SOURCE_UNAVAILABLE) -> None:
    failures = pull.failures + 1
    failed = {"failed_at": timezone.now(), "stalled_at": lease.stalled_at(), "failures": failures}
    _finish(lease, Pull.BACK_OFF.after(failures), **failed, problem=problem, reason=reason)


def _finish(lease: Lease[Pull], next_poll: timedelta | None, **result: Any) -> None:
    with lease.holding() as pull:
        pull.followers.remove(*pull.followers.exclude(source=pull.source, deleted_at=None).values_list("pk", flat=True))
        followers = list(pull.followers.values_list("pk", flat=True))
        lease.release(next_poll if followers else None, **result)
        concerned = list(pull.waiting.values_list("pk", flat=True))
        pull.waiting.clear()
        if not pull.pulled_at or any(getattr(pull, name) != result[name] for name in result.keys() & NEWS):
            concerned += followers
    wake(Extension.objects.filter(pk__in=concerned))  # afterwards, since a pass locks its extension first
