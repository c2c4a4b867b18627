"""Waking workers. The rows say what is due; a message only saves waiting for the sweep."""

import logging
import time
from collections import Counter
from collections.abc import Iterable
from datetime import timedelta

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Least, Now
from kombu.exceptions import OperationalError
from redis import RedisError
from structlog.contextvars import get_contextvars

from extensions.models import Cluster, Extension

log = logging.getLogger(__name__)

RECONCILE = "leastwise.reconcile"
DELIVER = "leastwise.deliver"
SURVEY = "leastwise.survey"
REFRESH = "leastwise.refresh"
PULL = "leastwise.pull"

RESEND_AFTER = timedelta(seconds=5)
DUE = Q(lease=None, due_at__lte=Now()) | Q(leased_until__lt=Now())
SENT = Q(sent_at__gte=Now() - RESEND_AFTER)
# What a watch has seen goes before a backlog of installs or polls, but cannot hold it up for ever.
HEAD_START = timedelta(minutes=15)
TURN = Case(
    When(sighted_at__gte=F("due_at"), then=F("due_at") - HEAD_START),
    default=Least("due_at", "leased_until"),  # a dead worker's pass has only the latter
)


_resting = {"until": 0.0}  # this process sends nothing before then


def wake(extensions: QuerySet[Extension], *, sighted: bool = False) -> None:
    """Make these extensions due now. `sighted` says that a watch saw one of their objects change."""
    # On the row, since the message for its pass may be sent by another process.
    cause = {"request_id": request_id} if (request_id := get_contextvars().get("request_id")) else {}
    woken = Extension.objects.filter(pk__in=extensions.values("pk"))
    if woken.update(due_at=Least("due_at", Now()), **cause, **({"sighted_at": Now()} if sighted else {})):
        dispatch_on_commit()


def wake_one(extension_id: int) -> None:
    wake(Extension.objects.filter(pk=extension_id))


def dispatch_on_commit() -> None:
    transaction.on_commit(dispatch, robust=True)  # the change stands, and the sweep makes up for a failure


def dispatch() -> list[int]:
    """Send the passes that are due, a few per cluster, so that no cluster's backlog stands before another's.

    Any number of processes may do so at once: each takes the rows that no other has locked.
    """
    waiting = Extension.objects.filter(DUE).exclude(SENT)
    if not (places := _free_places(waiting)):
        return []
    with transaction.atomic():
        oldest = waiting.order_by(TURN).select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)
        ids = [pk for cluster_id, count in places.items() for pk in oldest.filter(cluster=cluster_id)[:count]]
        Extension.objects.filter(pk__in=ids).update(sent_at=Now())
        send(RECONCILE, ids)
    return ids


def _free_places(waiting: QuerySet[Extension]) -> Counter[int]:
    """How many more passes each cluster may have. Those that struggle take turns at one place between them."""
    wanting = Cluster.objects.filter(pk__in=waiting.values("cluster")).exclude(retry_at__gt=Now())
    if not (clusters := list(wanting.order_by("retry_at").values_list("pk", "retry_at"))):
        return Counter()
    under_way = Extension.objects.filter(Q(leased_until__gte=Now()) | SENT).order_by()
    taken = list(under_way.values_list("cluster", "cluster__retry_at"))
    places = Counter({pk: settings.LEASTWISE_PASSES_PER_CLUSTER for pk, struggles in clusters if not struggles})
    if not any(struggles for _, struggles in taken):
        places.update([pk for pk, struggles in clusters if struggles][:1])
    return places - Counter(pk for pk, _ in taken)


def send(task: str, ids: Iterable[int]) -> None:
    """Send one message per row, once the rows are committed."""

    def publish() -> None:
        if (began := time.monotonic()) < _resting["until"]:
            return
        try:
            for row_id in ids:
                current_app.send_task(task, args=[row_id])
        except (OperationalError, RedisError) as error:
            # A silent Redis costs a whole timeout, which not every request should wait for. A refusal costs nothing.
            if (waited := time.monotonic() - began) > 1:
                _resting["until"] = time.monotonic() + min(2 * waited, 10)
            log.warning("Redis is unavailable, so the sweep will send this later: %s", error)

    transaction.on_commit(publish)
