"""Making rows due, sending their messages, and measuring what waits. A message only saves waiting for the sweep."""

import logging
import time
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from celery import current_app
from django.db import transaction
from django.db.models import Count, Max, QuerySet
from django.db.models.functions import Least, Now
from kombu.exceptions import OperationalError
from redis import RedisError

from extensions.jobs.kinds import KINDS, JobKind, schedulers
from extensions.jobs.leases import Row
from extensions.models.jobs import Leasable

log = logging.getLogger(__name__)

TASK_OF = {kind.model: kind.task for kind in KINDS}

_resting = {"until": 0.0}  # this process sends nothing before then


def make_due(kind: JobKind[Row], rows: QuerySet[Row], **fields: Any) -> None:
    """Ask for these rows now, and write `fields` to them. One that a worker has will go again after its release."""
    if kind.model._default_manager.filter(pk__in=rows.values("pk")).update(due_at=Least("due_at", Now()), **fields):
        sweep_on_commit(kind)


def sweep_on_commit(kind: JobKind[Any]) -> None:
    transaction.on_commit(lambda: sweep(kind), robust=True)  # the change stands, and the watcher makes up for a failure


def sweep(kind: JobKind[Any]) -> Sequence[Leasable]:
    """Send what may go next, of this kind and of those that share its places."""
    scheduler = kind.scheduler
    if not any(rows.exists() for rows in scheduler.candidates()):
        return []
    with transaction.atomic():
        chosen = scheduler.choose()
        for model, rows in groupby(chosen, lambda row: row.__class__):
            ids = [row.pk for row in rows]
            model._default_manager.filter(pk__in=ids).update(sent_at=Now())
            send(TASK_OF[model], ids)
    return chosen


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


class Backlog(NamedTuple):
    size: int
    seconds: float  # since the oldest became due


def backlogs() -> dict[str, Backlog]:
    """By queue. What waits for a failing cluster or sink is left out, since more workers would not help it."""
    found = {kind.queue: Backlog(0, 0) for kind in KINDS}
    for kind, scheduler in schedulers():
        for rows, since in scheduler.backlog():
            size, age = rows.aggregate(size=Count("pk"), age=Max(Now() - since)).values()
            if size:
                so_far = found[kind.queue]
                found[kind.queue] = Backlog(so_far.size + size, max(so_far.seconds, age.total_seconds()))
    return found
