"""A circuit breaker for each cluster, so that one that is slow, silent or overloaded cannot keep the workers.

It is closed while `Cluster.retry_at` is empty, and open until that time. After it, it is half open: the scheduler lets
one pass through at a time, and the first that goes well closes it. A cluster that falls silent is also handed to the
watcher's probe, which ends the wait.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models.functions import Greatest, Now

from extensions.kube.errors import ConflictError, ObstructedError, UnreachableError, UnresponsiveError
from extensions.models import Cluster
from extensions.reconcile.context import Pass

SLOW_PASS_SECONDS = 20


@contextmanager
def circuit_breaker(run: Pass) -> Iterator[None]:
    cluster, started = run.extension.cluster, time.monotonic()
    row, failure = Cluster.objects.filter(pk=cluster.pk), None
    try:
        yield
    except UnreachableError as error:
        if isinstance(error, UnresponsiveError):
            row.doubt()
        failure = None if isinstance(error, ConflictError | ObstructedError) else error
        raise
    finally:
        is_slow = run.has_called and not run.met_obstruction and time.monotonic() - started > SLOW_PASS_SECONDS
        if failure or is_slow:
            back_off = timedelta(seconds=failure.retry_after if failure else 0)
            row.update(retry_at=Greatest("retry_at", Now() + back_off))
        elif run.has_called and cluster.retry_at:  # unless another pass has tripped it again meanwhile
            row.filter(retry_at=cluster.retry_at).update(retry_at=None)
