"""Resolving and verifying the images of a revision, for those who wait to make it."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import datetime

from cryptography.fernet import InvalidToken
from django.utils import timezone

from extensions.errors import InputError
from extensions.ingest.artifacts import PULL_SECONDS, TooSlowError, within
from extensions.ingest.digests import check_image, check_images
from extensions.jobs.kinds import CHECKS
from extensions.jobs.leases import Lease
from extensions.jobs.wake import wake
from extensions.models import Extension, ImageCheck, RegistryCredential
from extensions.models.fields import seal, unseal
from extensions.models.registries import access_of
from extensions.registry.keys import read_keys
from extensions.registry.references import CheckedImage
from extensions.registry.transport import Deadline
from extensions.sources.checks import Answer, Question

log = logging.getLogger(__name__)


def run_check(check_id: int, seconds: float | None = None) -> None:
    """Make one attempt, if the check is due and no other worker has it."""
    begun = timezone.now()
    if lease := CHECKS.claim(check_id):
        with lease.running():
            _attempt(lease, begun, seconds)


def _attempt(lease: Lease[ImageCheck], begun: datetime, seconds: float | None) -> None:
    try:
        question = Question(**unseal(lease.read().sealed_question))
    except InvalidToken:  # whoever still wants it finds no answer, and seals it anew
        lease.release(checked_at=begun, sealed_answer="")
        return
    try:
        answer = within(seconds, _answerer(question))
    except TooSlowError:
        lease.release(due_at=begun)
        return
    except InputError as error:
        answer = _refusal(question, " ".join(error.problems))
    except Exception as error:
        log.exception("A check of images failed.")
        answer = _refusal(question, f"The check of the images ended with an unexpected {type(error).__name__}.")
    has_failed = any(each.problem for each in answer.values())
    with lease.holding() as check:
        failed = {"failures": check.failures + 1, "stalled_at": lease.stalled_at()}
        outcome = failed if has_failed else {"failures": 0, "stalled_at": None}
        lease.release(None, sealed_answer=seal(answer), checked_at=begun, **outcome)
        concerned = list(check.waiting.values_list("pk", flat=True))
        check.waiting.clear()
    wake(Extension.objects.filter(pk__in=concerned))  # afterwards, since a pass locks its extension first


def _answerer(question: Question) -> Callable[[], Answer]:
    """With all that it needs from the database, since it runs on a thread that may be left behind."""
    credentials = RegistryCredential.objects.filter(pk__in=question.credential_ids)
    access, keys, deadline = access_of(credentials), read_keys(question.keys), Deadline(PULL_SECONDS)
    # A team's mirror could give any digest for a tag, unapproved. It cannot forge a signature.
    for_tags = replace(access, mirrors=access_of(credentials.for_catalogs()).mirrors)
    for_source = access_of(RegistryCredential.objects.filter(pk__in=question.source_credential_ids))

    def answer() -> Answer:
        source = {question.source: check_image(question.source, keys, for_source, deadline)} if question.source else {}
        return check_images(question.images, keys, access, deadline, for_tags) | source

    return answer


def _refusal(question: Question, problem: str) -> Answer:
    return dict.fromkeys(filter(None, (*question.images, question.source)), CheckedImage(problem=problem))
