"""Which queues have a live worker. Each worker says so in Redis, from the loop that takes its messages."""

import uuid
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from celery import bootsteps
from django.conf import settings
from prometheus_client.core import GaugeMetricFamily, Metric
from redis import RedisError

from controlplane.metrics.sums import store

BEAT_SECONDS = 5
MISSED_AFTER_SECONDS = 20


class Presence(bootsteps.StartStopStep):  # type: ignore[misc]
    """A step of Celery's consumer, which starts it anew on each connection to the broker."""

    requires = ("celery.worker.consumer.tasks:Tasks",)

    def __init__(self, consumer: Any, **options: Any) -> None:
        super().__init__(consumer, **options)
        self._id = uuid.uuid4().hex
        self._queues: list[str] = []
        self._beats: Any = None

    def start(self, consumer: Any) -> None:
        self._queues = [queue.name for queue in consumer.task_consumer.queues]
        self._beat()
        self._beats = consumer.timer.call_repeatedly(BEAT_SECONDS, self._beat)

    def stop(self, consumer: Any) -> None:
        if not self._beats:
            return
        self._beats.cancel()
        self._beats = None
        with suppress(RedisError):
            for queue in self._queues:
                store().zrem(_key(queue), self._id)

    shutdown = stop

    def _beat(self) -> None:
        with suppress(RedisError), store().pipeline() as batch:
            now = _now()
            for queue in self._queues:
                batch.zadd(_key(queue), {self._id: now + MISSED_AFTER_SECONDS})
                batch.zremrangebyscore(_key(queue), 0, now)
            batch.execute()


def live_workers() -> dict[str, int]:
    """By queue."""
    now = _now()
    return {queue: store().zcount(_key(queue), now, "+inf") for queue in settings.CELERY_TASK_QUEUES}


def families() -> Iterator[Metric]:
    family = GaugeMetricFamily("leastwise_workers", "Live workers that take from each queue.", labels=["queue"])
    for queue, count in live_workers().items():
        family.add_metric([queue], count)
    yield family


def _key(queue: str) -> str:
    return f"leastwise:workers:{queue}"


def _now() -> int:
    """By Redis's clock, so that the machines' do not matter."""
    return store().time()[0]
