"""A survey, from claiming the account to storing the result."""

import logging
from typing import Any

from django.utils import timezone

from extensions.jobs.dispatch import sweep
from extensions.jobs.kinds import SURVEYS
from extensions.jobs.leases import Lease
from extensions.kube.errors import KubeError
from extensions.models import AccountReview, Survey
from extensions.reviews.alerts import report_changes
from extensions.reviews.reading import read_account
from extensions.reviews.schedule import claim_survey
from extensions.reviews.spare_grants import settled_grants
from extensions.wake import wake

log = logging.getLogger(__name__)


def survey_and_send_next(account_id: int) -> None:
    survey_account(account_id)
    sweep(SURVEYS)  # its place is free


def survey_account(account_id: int) -> None:
    """Run one survey, if the account is due and no other worker has it."""
    if lease := claim_survey(account_id):
        with lease.running():
            _attempt(lease)


def _attempt(lease: Lease[AccountReview]) -> None:
    review = lease.read("account__cluster")
    try:
        reading = read_account(review)
    except KubeError as error:
        lease.release(problem=str(error))
    except Exception as error:
        log.exception("A survey of %s failed.", review)
        lease.release(problem=f"The survey ended with an unexpected {type(error).__name__}.")
    else:
        # Woken afterwards, since a pass locks its extension first and the review second.
        if _store(lease, reading.survey, settled_grants(review, reading.unneeded)):
            wake(review.account.extensions.all())


def _store(lease: Lease[AccountReview], survey: Survey, settled: list[dict[str, Any]]) -> bool:
    """Return whether the account lost rights."""
    narrowed = False
    with lease.holding() as review:
        if not review.survey or review.survey.digest != survey.digest:
            narrowed = report_changes(review.account, review.survey, survey)
            survey.save()
            review.survey = survey
        spare_grants = [grant for grant in review.spare_grants if grant not in settled]
        lease.release(survey=review.survey, spare_grants=spare_grants, surveyed_at=timezone.now(), problem="")
    return narrowed
