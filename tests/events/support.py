from django.utils import timezone

from extensions.events.courier import deliver
from extensions.jobs.kinds import DELIVERIES
from extensions.models import Delivery, Destination
from tests.support.jobs import swept


def flush():
    """Do as the watcher and the worker do."""
    for destination_id in swept(DELIVERIES):
        deliver(destination_id)


def retry_now():
    Delivery.objects.pending().update(next_attempt_at=timezone.now())
    Destination.objects.update(retry_at=timezone.now())
    flush()
