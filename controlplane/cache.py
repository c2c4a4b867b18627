"""A cache that outlives Redis."""

import logging
import time
from collections.abc import Callable
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.core.cache.backends.redis import RedisCache
from redis import RedisError

log = logging.getLogger(__name__)

RETRY_SECONDS = 5
TIMEOUTS = {"socket_timeout": 0.5, "socket_connect_timeout": 0.5}

_retry_at: dict[str, float] = {}  # by server, for the whole process: Django makes a cache object for each thread


def _or_locally(operation: str) -> Callable[..., Any]:
    def call(self: "FallbackCache", *args: Any, **kwargs: Any) -> Any:
        if time.monotonic() >= _retry_at.get(self.server, 0):
            try:
                return getattr(RedisCache, operation)(self, *args, **kwargs)
            except RedisError as error:
                _retry_at[self.server] = time.monotonic() + RETRY_SECONDS
                log.warning("Redis is unavailable, so this process caches and counts by itself: %s", error)
        return getattr(self.local, operation)(*args, **kwargs)

    return call


class FallbackCache(RedisCache):
    """While Redis fails, each process uses its own memory, so that pages work and limits still count.

    Nothing is carried over either way: keep only what may be lost, under keys that never need deleting.
    """

    def __init__(self, server: str, params: dict[str, Any]) -> None:
        super().__init__(server, params | {"OPTIONS": TIMEOUTS | params.get("OPTIONS", {})})
        self.server = server
        self.local = LocMemCache(server, params | {"OPTIONS": {"MAX_ENTRIES": 5000}})

    add = _or_locally("add")
    get = _or_locally("get")
    set = _or_locally("set")
    touch = _or_locally("touch")
    delete = _or_locally("delete")
    has_key = _or_locally("has_key")
    incr = _or_locally("incr")
    get_many = _or_locally("get_many")
    set_many = _or_locally("set_many")
    delete_many = _or_locally("delete_many")
    clear = _or_locally("clear")
