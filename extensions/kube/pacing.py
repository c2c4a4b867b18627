"""How often this process calls each API server: at a bounded rate, and not while it has asked for a rest."""

import threading
import time
from functools import lru_cache

from django.conf import settings

from extensions.kube.errors import ObstructedError, ThrottledError

BURST_SECONDS = 1  # this long's worth of calls may go at once
LONGEST_WAIT_SECONDS = 2  # for a longer rest, the work goes back to the queue
LONGEST_REST_SECONDS = 300


class Pace:
    def __init__(self, server: str) -> None:
        self._server = server
        self._lock = threading.Lock()
        self._next_turn = self._rests_until = 0.0
        self._kinds_rest_until: dict[str, float] = {}

    def await_turn(self, kind: str = "") -> None:
        with self._lock:
            now = time.monotonic()
            if self._kinds_rest_until.get(kind, 0) > now:
                raise self._turned_away(kind)
            if (rest := self._rests_until - now) > LONGEST_WAIT_SECONDS:
                raise ThrottledError(self._server, rest)
            turn = max(self._next_turn, now - BURST_SECONDS, self._rests_until)
            self._next_turn = turn + 1 / settings.LEASTWISE_CLUSTER_CALLS_PER_SECOND
        if turn > now:
            time.sleep(turn - now)

    def rest(self, retry_after: str) -> float:
        """Heed a Retry-After header, which Kubernetes gives in seconds. Return how many those are."""
        seconds = _seconds(retry_after)
        with self._lock:
            self._rests_until = max(self._rests_until, time.monotonic() + seconds)
        return seconds

    def rest_kind(self, kind: str, retry_after: str, *, may_wait: bool) -> None:
        """Heed a 429 for one kind, whose cache may be filling. The wait is the caller's alone, or else it fails."""
        if (seconds := _seconds(retry_after)) <= LONGEST_WAIT_SECONDS and may_wait:
            time.sleep(seconds)
            return
        with self._lock:
            self._kinds_rest_until[kind] = time.monotonic() + seconds
        raise self._turned_away(kind)

    def _turned_away(self, kind: str) -> ObstructedError:
        return ObstructedError(f"{self._server} cannot serve {kind} now, and asks to be called again later.")


def _seconds(retry_after: str) -> float:
    return min(float(retry_after), LONGEST_REST_SECONDS) if retry_after.isdecimal() else 1


@lru_cache(maxsize=1024)
def pace_of(server: str, proxy: str = "") -> Pace:
    """One address is another API server behind each proxy."""
    return Pace(server)
