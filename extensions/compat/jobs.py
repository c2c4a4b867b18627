"""The four queues' own names, from before they shared `extensions.jobs`."""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from extensions.jobs.dispatch import sweep, sweep_on_commit
from extensions.jobs.fairness import PassScheduler, Scheduler
from extensions.jobs.kinds import DELIVERIES, PASSES, PULLS, REFRESHES, SURVEYS
from extensions.jobs.leases import DUE
from extensions.models import Destination
from extensions.models.jobs import Job, Leasable
from extensions.reviews.surveys import claim_survey
from extensions.tasks import TASKS

RECONCILE = PASSES.task
DELIVER, SURVEY, REFRESH, PULL = DELIVERIES.task, SURVEYS.task, REFRESHES.task, PULLS.task
reconcile_extension, deliver_events, survey_account = TASKS[PASSES], TASKS[DELIVERIES], TASKS[SURVEYS]
refresh_catalog, pull_bundle_image = TASKS[REFRESHES], TASKS[PULLS]

RESEND_AFTER, PASS_RESEND_AFTER, SENT = Scheduler.resend_after, PassScheduler.resend_after, PassScheduler.sent()
FIRST_RETRY, LAST_RETRY = timedelta(seconds=Job.BACK_OFF.first), timedelta(seconds=Job.BACK_OFF.longest)
DELIVERY_LEASE_TIME, SURVEY_LEASE_TIME = DELIVERIES.fixed_term, SURVEYS.fixed_term
PASS_SECONDS, DELIVERY_SECONDS = PASSES.time_limits[0], DELIVERIES.time_limits[1] + 5
SURVEY_SECONDS, REFRESH_SECONDS, PULL_SECONDS = (kind.time_limits[1] + 10 for kind in (SURVEYS, REFRESHES, PULLS))
ACTIVITY_KEPT_SECONDS = 600
REFRESH_TIME, PULL_TIME = timedelta(seconds=REFRESH_SECONDS), timedelta(seconds=PULL_SECONDS)


def dispatch() -> list[int]:
    return [extension.pk for extension in sweep(PASSES)]


def dispatch_on_commit() -> None:
    sweep_on_commit(PASSES)


def sweep_deliveries() -> list[int]:
    return [destination.pk for destination in sweep(DELIVERIES)]


def sweep_surveys() -> list[int]:
    return [review.pk for review in sweep(SURVEYS)]


def sweep_pulls() -> list[Leasable]:
    return list(sweep(PULLS))


def available_destinations() -> QuerySet[Destination]:
    return Destination.objects.filter(DUE)


def claim(account_id: int) -> datetime | None:
    """The end of the lease. None if the account is not due, or is taken."""
    lease = claim_survey(account_id)
    return lease.read().leased_until if lease else None
