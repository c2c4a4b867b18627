"""`/metrics`. Every web process gives the same answer, which covers the whole installation."""

from collections.abc import Iterator
from http import HTTPStatus

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.exposition import choose_encoder
from prometheus_client.registry import Collector
from redis import RedisError

from controlplane.metrics import gauges, presence, sums

SOURCES = {"postgres": (gauges.families,), "redis": (sums.families, presence.families)}


class InstallationCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        """A store that is down takes only its own metrics along."""
        up = GaugeMetricFamily("leastwise_store_up", "1 if the store answered this scrape.", labels=["store"])
        for store, readers in SOURCES.items():
            try:
                families = [family for read in readers for family in read()]
            except (InterfaceError, OperationalError, RedisError):
                up.add_metric([store], 0)
            else:
                up.add_metric([store], 1)
                yield from families
        yield up


@login_not_required
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not (token := settings.LEASTWISE_METRICS_TOKEN):
        return _refusal(HTTPStatus.NOT_FOUND, "Metrics are off until LEASTWISE_METRICS_TOKEN is set.")
    scheme, _, offered = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "bearer" or not constant_time_compare(offered, token):
        refusal = _refusal(HTTPStatus.UNAUTHORIZED, "Send LEASTWISE_METRICS_TOKEN as a bearer token.")
        refusal["WWW-Authenticate"] = "Bearer"
        return refusal
    encode, content_type = choose_encoder(request.headers.get("Accept", ""))
    return HttpResponse(encode(InstallationCollector()), content_type=content_type)


def _refusal(status: HTTPStatus, text: str) -> HttpResponse:
    return HttpResponse(f"{text}\n", status=status, content_type="text/plain")
