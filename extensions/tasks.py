"""Celery's front end over the reconciler. A message carries an id and nothing else."""

from celery import shared_task

from extensions.reconcile.lease import LEASE_TIME
from extensions.reconcile.passes import reconcile
from extensions.wake import RECONCILE

LEASE_SECONDS = LEASE_TIME.total_seconds()


@shared_task(name=RECONCILE, soft_time_limit=LEASE_SECONDS - 20, time_limit=LEASE_SECONDS - 10)  # type: ignore[untyped-decorator]
def reconcile_extension(extension_id: int) -> None:
    reconcile(extension_id)
