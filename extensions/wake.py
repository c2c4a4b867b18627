"""Waking workers. The rows say what is due; a message only saves waiting for the sweep."""

import logging
from collections.abc import Iterable

from celery import current_app
from django.db import transaction
from django.db.models import QuerySet
from django.db.models.functions import Least, Now
from kombu.exceptions import OperationalError
from redis import RedisError

from extensions.models import Extension

log = logging.getLogger(__name__)

RECONCILE = "leastwise.reconcile"
DELIVER = "leastwise.deliver"
SURVEY = "leastwise.survey"
REFRESH = "leastwise.refresh"
PULL = "leastwise.pull"


def wake(extensions: QuerySet[Extension]) -> None:
    """Make these extensions due now."""
    ids = list(extensions.values_list("pk", flat=True))
    Extension.objects.filter(pk__in=ids).update(due_at=Least("due_at", Now()), sent_at=Now())
    send(RECONCILE, ids)


def wake_one(extension_id: int) -> None:
    wake(Extension.objects.filter(pk=extension_id))


def send(task: str, ids: Iterable[int]) -> None:
    """Send one message per row, once the rows are committed."""

    def publish() -> None:
        try:
            for row_id in ids:
                current_app.send_task(task, args=[row_id])
        except (OperationalError, RedisError) as error:
            log.warning("Redis is unavailable, so the sweep will send this later: %s", error)

    transaction.on_commit(publish)
