from django.utils import timezone

from extensions.events.courier import deliver
from extensions.events.outbox import sweep_deliveries
from extensions.models import Delivery, Destination


def flush():
    """Do as the watcher and the worker do."""
    for destination_id in sweep_deliveries():
        deliver(destination_id)


def retry_now():
    Delivery.objects.pending().update(next_attempt_at=timezone.now())
    Destination.objects.update(retry_at=timezone.now())
    flush()
