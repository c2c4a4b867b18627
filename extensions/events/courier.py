"""Working through what is due for one destination, under its lease."""

import time
from datetime import datetime, timedelta
from typing import NamedTuple

from celery.exceptions import SoftTimeLimitExceeded
from django.utils import timezone

from extensions.errors import DestinationDownError, UndeliveredError
from extensions.events.kubernetes import publish
from extensions.events.webhooks import post
from extensions.jobs.kinds import DELIVERIES
from extensions.jobs.leases import Lease
from extensions.metrics import DELIVERY_ATTEMPTS
from extensions.models import Delivery, DeliveryState, Destination, EventPlacement, Reason
from extensions.models.jobs import BackOff

TURN_SECONDS = 5  # after this, a destination with a backlog goes behind the others
SLOW_SECONDS = 5  # one that takes longer to answer shares a worker with those that fail
HELD_BACK_FOR = timedelta(seconds=5)


class Patience(NamedTuple):
    longest_wait: timedelta
    gives_up_after: timedelta

    def retry_time(self, failures: int) -> datetime:
        return timezone.now() + BackOff(1, self.longest_wait.total_seconds()).after(failures)


WITH_SINKS = Patience(timedelta(minutes=10), timedelta(days=1))
WITH_CLUSTERS = Patience(timedelta(minutes=1), timedelta(hours=1))  # by then a cluster would have forgotten it


def deliver(destination_id: int) -> None:
    """Take one turn, if the destination is neither backed off nor with another worker."""
    if lease := DELIVERIES.claim(destination_id, changes={}):
        with lease.running():
            _serve(lease)


def _serve(lease: Lease[Destination]) -> None:
    destination = lease.read("sink", "cluster")
    patience = WITH_SINKS if destination.sink else WITH_CLUSTERS
    try:
        _take_turn(destination, patience)
    except DestinationDownError as failure:
        destination.failures += 1
        asked_for = timezone.now() + timedelta(seconds=min(failure.rest, patience.gives_up_after.total_seconds()))
        lease.held.update(retry_at=max(asked_for, patience.retry_time(destination.failures)))
    else:
        if destination.slow:
            lease.held.update(retry_at=timezone.now())  # behind the others that share its worker
    finally:
        lease.release(failures=destination.failures, slow=destination.slow)


def _take_turn(destination: Destination, patience: Patience) -> None:
    overdue = destination.deliveries.pending().filter(created_at__lt=timezone.now() - patience.gives_up_after)
    overdue.update(state=DeliveryState.FAILED, next_attempt_at=None)
    # Only what is due by now, so that nothing gets past the holding back.
    due = destination.deliveries.due().select_related("event__account").order_by("next_attempt_at", "id")
    _hold_back_unbegun(destination)
    ends = time.monotonic() + TURN_SECONDS
    while (begun := time.monotonic()) < ends and (delivery := due.first()):
        _attempt(destination, delivery, patience)
        destination.slow = time.monotonic() - begun > SLOW_SECONDS


def _hold_back_unbegun(destination: Destination) -> None:
    """No installer can write before a pass has verified it, so a backlog of installs is not tried one by one."""
    if (cluster := destination.cluster) and cluster.event_placement == EventPlacement.INSTALL_NAMESPACE:
        unbegun = cluster.extensions.filter(reason=Reason.QUEUED, service_account__uid="").values("name")
        early = destination.deliveries.due().filter(event__extension__in=unbegun)
        early.update(next_attempt_at=timezone.now() + HELD_BACK_FOR)


def _attempt(destination: Destination, delivery: Delivery, patience: Patience) -> None:
    row, attempts = Delivery.objects.filter(pk=delivery.pk), delivery.attempts + 1
    # Counted beforehand, so that even a delivery that ends the worker is backed off.
    if not row.update(attempts=attempts, last_attempt_at=timezone.now(), next_attempt_at=patience.retry_time(attempts)):
        return
    to = "sink" if destination.sink else "cluster"
    try:
        status = _send(destination, delivery)
    except UndeliveredError as failure:
        DELIVERY_ATTEMPTS.count(to, "failed")
        row.update(last_status=failure.status, last_error=str(failure), next_attempt_at=patience.retry_time(attempts))
        if isinstance(failure, DestinationDownError):
            raise
    else:
        row.update(state=DeliveryState.DELIVERED, last_status=status, last_error="", next_attempt_at=None)
        destination.failures = 0
        DELIVERY_ATTEMPTS.count(to, "delivered")


def _send(destination: Destination, delivery: Delivery) -> int | None:
    try:
        if destination.cluster:
            publish(destination.cluster, delivery)
        return post(destination.sink, delivery) if destination.sink else None
    except SoftTimeLimitExceeded:  # a reply that trickles in trips no socket timeout
        raise DestinationDownError("It did not finish answering in time.") from None
