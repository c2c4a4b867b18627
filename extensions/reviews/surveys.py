"""A survey, from claiming the account to storing the result."""

import logging
from datetime import timedelta
from typing import Any

from django.db.models.functions import Now
from django.utils import timezone

from extensions.jobs.dispatch import sweep
from extensions.jobs.kinds import SURVEYS
from extensions.jobs.leases import Lease
from extensions.jobs.wake import wake
from extensions.kube.errors import KubeError
from extensions.models import AccountReview, ServiceAccount, Survey
from extensions.models.jobs import jittered
from extensions.reviews.alerts import report_changes
from extensions.reviews.reading import read_account
from extensions.reviews.spare_grants import settled_grants

log = logging.getLogger(__name__)

SHORTEST_INTERVAL = timedelta(minutes=5)
INTERVAL_PER_ACCOUNT = timedelta(seconds=30)  # so that a cluster's surveys do not grow with it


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


def claim_survey(account_id: int) -> Lease[AccountReview] | None:
    """An account always has a next survey, so the claim sets its time."""
    neighbours = ServiceAccount.objects.filter(cluster__service_accounts=account_id).count()
    interval = max(neighbours * INTERVAL_PER_ACCOUNT, SHORTEST_INTERVAL)
    return SURVEYS.claim(account_id, {"due_at": Now() + jittered(interval.total_seconds())})
