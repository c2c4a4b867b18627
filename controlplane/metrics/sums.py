"""Counters and histograms, summed over all processes in one Redis hash. To Prometheus, losing it is a restart."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import accumulate
from typing import cast

from django.conf import settings
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

from controlplane.connections import redis_tls
from extensions.metrics import COUNTERS, HISTOGRAMS, SUM, Counter, Histogram, Series

PATIENCE_SECONDS = 1

KEY = "leastwise:meters"


def store() -> Redis:
    """It gives up quickly, since nothing should wait for a statistic."""
    return _client(settings.REDIS_URL)


@cache
def _client(url: str) -> Redis:
    timeouts = {"socket_timeout": PATIENCE_SECONDS, "socket_connect_timeout": PATIENCE_SECONDS}
    client: Redis = Redis.from_url(
        url, retry=Retry(NoBackoff(), 0), decode_responses=True, **timeouts, **redis_tls(url)
    )
    return client


def add(sums: Mapping[Series, float]) -> None:
    with suppress(RedisError), store().pipeline() as batch:
        for series, amount in sums.items():
            batch.hincrbyfloat(KEY, json.dumps(series), amount)
        batch.execute()


def families() -> Iterator[Metric]:
    by_meter: defaultdict[str, dict[Series, float]] = defaultdict(dict)
    for field, amount in sorted(cast(dict[str, str], store().hgetall(KEY)).items()):
        name, *values = json.loads(field)
        by_meter[name][tuple(values)] = float(amount)
    yield from (_counter(meter, by_meter[meter.name]) for meter in COUNTERS)
    yield from (_histogram(meter, by_meter[meter.name]) for meter in HISTOGRAMS)


def _counter(meter: Counter, sums: Mapping[Series, float]) -> Metric:
    family = CounterMetricFamily(meter.name, meter.meaning, labels=meter.labels)
    for values, amount in (sums if meter.labels else {(): 0.0, **sums}).items():
        family.add_metric(values, amount)
    return family


def _histogram(meter: Histogram, sums: Mapping[Series, float]) -> Metric:
    family = HistogramMetricFamily(meter.name, meter.meaning, labels=meter.labels)
    bounds = [floatToGoString(bound) for bound in (*meter.bounds, float("inf"))]  # type: ignore[no-untyped-call]
    for values in sorted({series[:-1] for series in sums}):
        counts = accumulate(sums.get((*values, str(number)), 0) for number in range(len(bounds)))
        family.add_metric(values, list(zip(bounds, counts, strict=True)), sums.get((*values, SUM), 0))
    return family
