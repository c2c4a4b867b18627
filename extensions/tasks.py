"""Celery's front end over the reconciler, the outbox and surveys. A message carries an id and nothing else."""

from celery import shared_task

from extensions.events import courier
from extensions.reconcile.lease import LEASE_TIME
from extensions.reconcile.passes import reconcile
from extensions.reviews import schedule, surveys
from extensions.wake import DELIVER, RECONCILE, SURVEY

LEASE_SECONDS = LEASE_TIME.total_seconds()
DELIVERY_SECONDS = courier.LEASE_TIME.total_seconds()
SURVEY_SECONDS = schedule.LEASE_TIME.total_seconds()


@shared_task(name=RECONCILE, soft_time_limit=LEASE_SECONDS - 20, time_limit=LEASE_SECONDS - 10)  # type: ignore[untyped-decorator]
def reconcile_extension(extension_id: int) -> None:
    reconcile(extension_id)


@shared_task(name=DELIVER, soft_time_limit=DELIVERY_SECONDS - 20, time_limit=DELIVERY_SECONDS - 10)  # type: ignore[untyped-decorator]
def deliver_events(destination_id: int) -> None:
    courier.deliver(destination_id)


@shared_task(name=SURVEY, soft_time_limit=SURVEY_SECONDS - 20, time_limit=SURVEY_SECONDS - 10)  # type: ignore[untyped-decorator]
def survey_account(account_id: int) -> None:
    surveys.survey_account(account_id)
