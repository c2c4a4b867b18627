"""Pulling one bundle image, for those who wait for it."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import TypeVar

from django.utils import timezone

from extensions.bundles.files import Files
from extensions.errors import InputError
from extensions.ingest.access import access_of
from extensions.ingest.images import pull_bundle
from extensions.ingest.schedule import Claim, ClaimLostError
from extensions.models import Bundle, Extension, Pull, RegistryCredential
from extensions.planning.fetching import PullPending
from extensions.planning.halts import listing
from extensions.registry.images import RegistryError
from extensions.wake import wake

log = logging.getLogger(__name__)

PATIENCE_SECONDS = 10

Result = TypeVar("Result")


class TooSlowError(Exception):
    pass


def pull_now(fetch: Callable[[], Result], seconds: float = PATIENCE_SECONDS) -> Result:
    """Call something that uses `planning.fetching`, and pull in this process what it would wait for.

    It raises what a pass would see. An image that takes longer than `seconds` is left to a worker.
    """
    try:
        return fetch()
    except PullPending as pending:
        pull_image(pending.pull_id, seconds)
    return fetch()


def pull_image(pull_id: int, seconds: float | None = None) -> None:
    """Make one attempt, if the image is due and no other worker has it."""
    begun = timezone.now()
    if not (claim := Claim.take(Pull.objects.filter(pk=pull_id))):
        return
    with suppress(ClaimLostError), claim.renewed():
        _attempt(claim, begun, seconds)


def _attempt(claim: Claim[Pull], begun: datetime, seconds: float | None) -> None:
    pull = claim.read()
    try:
        files, pinned = _download(pull, seconds)
        bundle = Bundle.objects.store(files)
    except TooSlowError:
        claim.held.update(leased_until=None, due_at=begun, sent_at=None)
    except RegistryError as error:
        _fail(claim, pull, listing(error.problems))
    except InputError as error:
        _fail(claim, pull, f"{pull.reference}: {listing(error.problems)}")
    except Exception as error:
        log.exception("The pull of %s failed.", pull)
        _fail(claim, pull, f"The pull of {pull.reference} ended with an unexpected {type(error).__name__}.")
    else:
        _finish(
            claim,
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


def _fail(claim: Claim[Pull], pull: Pull, problem: str) -> None:
    _finish(claim, failed_at=timezone.now(), stalled_at=claim.stalled_at(), failures=pull.failures + 1, problem=problem)


def _finish(claim: Claim[Pull], **result: object) -> None:
    with claim.holding() as pull:
        claim.held.update(leased_until=None, sent_at=None, **result)
        waiting = list(pull.waiting.values_list("pk", flat=True))
        pull.waiting.clear()
    wake(Extension.objects.filter(pk__in=waiting))  # afterwards, since a pass locks its extension first
