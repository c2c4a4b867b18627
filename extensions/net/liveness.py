"""Telling a server that is slow over one request from one that has fallen silent, long before a timeout would."""

import threading
import time
from collections.abc import Callable
from typing import Any

import urllib3
from urllib3.exceptions import HTTPError
from urllib3.util.wait import wait_for_read


class Liveness:
    """Whether one server is alive. All who wait for it share one `ping`, which raises if it gets no answer."""

    def __init__(self, ping: Callable[[], object], seconds: float) -> None:
        self.seconds = seconds  # for which a sign of life, or a failed ping, counts
        self._ping = ping
        self._lock = threading.Lock()
        self._known_until = 0.0
        self._is_alive = True

    def note_answer(self) -> None:
        self._is_alive, self._known_until = True, time.monotonic() + self.seconds

    def is_alive(self) -> bool:
        with self._lock:
            if time.monotonic() >= self._known_until:
                try:
                    self._ping()
                    self.note_answer()
                except HTTPError:
                    self._is_alive, self._known_until = False, time.monotonic() + self.seconds
            return self._is_alive


def with_liveness(manager: urllib3.PoolManager, liveness: Liveness) -> urllib3.PoolManager:
    """Its requests time out as soon as the server is found silent."""
    pools = manager.pool_classes_by_scheme
    manager.pool_classes_by_scheme = {scheme: _heeding(pool, liveness) for scheme, pool in pools.items()}
    return manager


def _heeding(pool: Any, liveness: Liveness) -> Any:
    class Connection(pool.ConnectionCls):  # type: ignore[misc]
        def getresponse(self) -> Any:
            ends = time.monotonic() + self.timeout
            while not wait_for_read(self.sock, min(liveness.seconds, self.timeout)):
                if time.monotonic() >= ends or not (liveness.is_alive() or wait_for_read(self.sock, 0)):
                    raise TimeoutError
            response = super().getresponse()
            liveness.note_answer()
            return response

    return type(pool.__name__, (pool,), {"ConnectionCls": Connection})
