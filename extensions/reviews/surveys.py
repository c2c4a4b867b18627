"""A survey, from claiming the account to storing the result."""

import logging
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from extensions.kube.errors import KubeError
from extensions.models import AccountReview, Survey
from extensions.reviews.alerts import report_changes
from extensions.reviews.reading import read_account
from extensions.reviews.schedule import claim
from extensions.reviews.spare_grants import settled_grants
from extensions.wake import wake

log = logging.getLogger(__name__)


def survey_account(account_id: int) -> None:
    """Run one survey, if the account is due and no other worker has it."""
    if not (lease := claim(account_id)):
        return
    leased = AccountReview.objects.filter(pk=account_id, leased_until=lease)
    if not (review := leased.select_related("account__cluster").first()):
        return
    try:
        reading = read_account(review)
    except KubeError as error:
        leased.update(leased_until=None, sent_at=None, problem=str(error))
    except Exception as error:
        log.exception("A survey of %s failed.", review)
        leased.update(
            leased_until=None, sent_at=None, problem=f"The survey ended with an unexpected {type(error).__name__}."
        )
    else:
        # Woken afterwards, since a pass locks its extension first and the review second.
        if _store(account_id, lease, reading.survey, settled_grants(review, reading.unneeded)):
            wake(review.account.extensions.all())


@transaction.atomic
def _store(account_id: int, lease: datetime, survey: Survey, settled: list[dict[str, Any]]) -> bool:
    """Return whether the account lost rights."""
    if not (review := AccountReview.objects.select_for_update().filter(pk=account_id, leased_until=lease).first()):
        return False
    narrowed = False
    if not review.survey or review.survey.digest != survey.digest:
        narrowed = report_changes(review.account, review.survey, survey)
        survey.save()
        review.survey = survey
    review.spare_grants = [grant for grant in review.spare_grants if grant not in settled]
    review.surveyed_at, review.problem, review.leased_until = timezone.now(), "", None
    review.sent_at = None  # a message that came meanwhile found the account taken
    review.save()
    return narrowed
