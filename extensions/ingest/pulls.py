"""Pulling one bundle image, for those who wait for it."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from typing import Any, TypeVar

from django.db.models.functions import Now
from django.utils import timezone

from extensions.bundles.files import Files
from extensions.errors import InputError
from extensions.ingest.images import pull_bundle
from extensions.jobs.kinds import PULLS
from extensions.jobs.leases import Lease
from extensions.jobs.wake import wake
from extensions.models import Bundle, Extension, Pull, RegistryCredential
from extensions.models.registries import access_of
from extensions.models.status import listing
from extensions.registry.images import RegistryError
from extensions.sources.pulls import PullPending

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 10

Result = TypeVar("Result")


class TooSlowError(Exception):
    pass


def pull_now(fetch: Callable[[], Result], seconds: float = PATIENCE_SECONDS) -> Result:
    """Call something that uses `sources.pulls`, and pull in this process what it would wait for.

    It raises what a pass would see. An image that takes longer than `seconds` is left to a worker.
    """
    try:
        return fetch()
    except PullPending as pending:
        # It was made due by this process's clock, which may be ahead of the database's.
        Pull.objects.filter(pk=pending.pull_id, due_at__gt=Now(), due_at__lte=timezone.now()).update(due_at=Now())
        pull_image(pending.pull_id, seconds)
    return fetch()


def pull_image(pull_id: int, seconds: float | None = None) -> None:
    """Make one attempt, if the image is due and no other worker has it."""
    begun = timezone.now()
    if lease := PULLS.claim(pull_id):
        with lease.running():
            _attempt(lease, begun, seconds)


def _attempt(lease: Lease[Pull], begun: datetime, seconds: float | None) -> None:
    pull = lease.read()
    try:
        files, pinned = _download(pull, seconds)
        bundle = Bundle.objects.store(files)
    except TooSlowError:
        lease.release(due_at=begun)
    except RegistryError as error:
        _fail(lease, pull, listing(error.problems))
    except InputError as error:
        _fail(lease, pull, f"{pull.reference}: {listing(error.problems)}")
    except Exception as error:
        log.exception("The pull of %s failed.", pull)
        _fail(lease, pull, f"The pull of {pull.reference} ended with an unexpected {type(error).__name__}.")
    else:
        _finish(
            lease,
            bundle=bundle,
            pinned=pinned,
            pulled_at=begun,
            failed_at=None,
            stalled_at=None,
            failures=0,
            problem="",
        )


def _download(pull: Pull, seconds: float | None) -> tuple[Files, str]:
    access = access_of(RegistryCredential.objects.filter(pk__in=pull.credential_ids))
    # On a thread, because a registry that trickles bytes never trips a socket's timeout.
    executor = ThreadPoolExecutor(1, "pull")
    try:
        return executor.submit(pull_bundle, pull.reference, access).result(seconds)
    except TimeoutError:
        raise TooSlowError from None
    finally:
        executor.shutdown(wait=False)


def _fail(lease: Lease[Pull], pull: Pull, problem: str) -> None:
    _finish(lease, failed_at=timezone.now(), stalled_at=lease.stalled_at(), failures=pull.failures + 1, problem=problem)


def _finish(lease: Lease[Pull], **result: Any) -> None:
    with lease.holding() as pull:
        lease.release(**result)
        waiting = list(pull.waiting.values_list("pk", flat=True))
        pull.waiting.clear()
    wake(Extension.objects.filter(pk__in=waiting))  # afterwards, since a pass locks its extension first
