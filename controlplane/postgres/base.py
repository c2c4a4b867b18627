import os
import selectors
import threading
import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg.pq import ExecStatus

PING_SECONDS = 2
# libpq would wait for ever. The same names in the query of DATABASE_URL override these.
DEFAULTS = {
    "connect_timeout": 3,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
    "application_name": "leastwise",
}


class Breaker:
    """Once a connection has timed out, one thread at a time tries again. Otherwise all would soon be waiting."""

    def __init__(self) -> None:
        self.reset()
        os.register_at_fork(after_in_child=self.reset)

    def reset(self) -> None:
        self.tripped = False
        self.trial = threading.Lock()


breaker = Breaker()


class DatabaseWrapper(base.DatabaseWrapper):
    def get_connection_params(self) -> dict[str, Any]:
        return DEFAULTS | super().get_connection_params()

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        on_trial = breaker.tripped
        if on_trial and not breaker.trial.acquire(blocking=False):
            raise psycopg.OperationalError("the last connection timed out, and another is being tried")
        timed_out = False
        try:
            return super().get_new_connection(conn_params)
        except psycopg.errors.ConnectionTimeout:
            timed_out = True
            raise
        finally:
            breaker.tripped = timed_out
            if on_trial:
                breaker.trial.release()

    def is_usable(self) -> bool:
        """Django asks before it reuses a connection. Keepalives miss a frozen server, whose kernel still answers."""
        try:
            return self.connection is not None and _answers(self.connection.pgconn)
        except psycopg.Error:
            return False


def _answers(link: psycopg.pq.abc.PGconn) -> bool:
    deadline = time.monotonic() + PING_SECONDS
    link.send_query(b"SELECT 1")
    answered = False
    with selectors.DefaultSelector() as selector:
        selector.register(link.socket, selectors.EVENT_READ)
        while True:
            while link.is_busy():
                if not selector.select(deadline - time.monotonic()):
                    link.finish()  # it is in mid-query, so of no use to anyone
                    return False
                link.consume_input()
            if (result := link.get_result()) is None:
                return answered
            answered = result.status == ExecStatus.TUPLES_OK
