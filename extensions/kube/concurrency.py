"""Making several calls to a cluster at once, so that a far one costs few round trips."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from django.conf import settings
from structlog.contextvars import bind_contextvars, get_contextvars

Subject = TypeVar("Subject")
Answer = TypeVar("Answer")


def calls_at_once() -> int:
    return int(settings.LEASTWISE_CALLS_PER_PASS)


def together(call: Callable[[Subject], Answer], subjects: Iterable[Subject]) -> list[Answer]:
    """As `map`. The call runs on other threads, so it must not use the database."""
    if len(subjects := list(subjects)) < 2:
        return list(map(call, subjects))
    with callers() as pool:
        return list(pool.map(call, subjects))


@contextmanager
def callers() -> Iterator[ThreadPoolExecutor]:
    """Threads that log as this one does. At the end, what has begun is awaited, and the rest is dropped."""
    context = get_contextvars()
    pool = ThreadPoolExecutor(calls_at_once(), "caller", lambda: bind_contextvars(**context))
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)
