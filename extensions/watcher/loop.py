"""The watcher's main loop, which also sends what has become due."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from extensions.events.counting import count_events
from extensions.jobs import dispatch
from extensions.jobs.kinds import schedulers
from extensions.models.database import SESSION_LOST
from extensions.watcher.leases import resign
from extensions.watcher.retention import expire_history
from extensions.watcher.watcher import Watcher

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
EXPIRY_SECONDS = 3600
SECONDS_WITHOUT_DATABASE = 2


@dataclass
class Sweep:
    run: Callable[[], object]
    rest_seconds: float
    candidates: list[tuple[str, tuple[Any, ...]]]  # as SQL; with none of these, it would send nothing
    next_at: float = 0


class Sweeps:
    """Mostly nothing has become due, and one question shows that."""

    def __init__(self) -> None:
        # Compiled once: building these queries costs several times what running them does.
        self._sweeps = [
            Sweep(partial(dispatch.sweep, kind), scheduler.sweep_seconds, list(map(_compiled, scheduler.candidates())))
            for kind, scheduler in schedulers()
        ]

    def run(self) -> None:
        rested = [sweep for sweep in self._sweeps if time.monotonic() >= sweep.next_at]
        question = ", ".join(" OR ".join(f"EXISTS ({sql})" for sql, _ in sweep.candidates) for sweep in rested)
        parameters = [value for sweep in rested for _, values in sweep.candidates for value in values]
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {question}", parameters)
            answers = cursor.fetchone()
        for sweep, has_candidates in zip(rested, answers, strict=True):
            if has_candidates:
                sweep.run()
            sweep.next_at = time.monotonic() + sweep.rest_seconds


def _compiled(rows: QuerySet[Any]) -> tuple[str, tuple[Any, ...]]:
    return rows.order_by().values("pk").query.sql_with_params()


def run_watcher(stop: threading.Event, on_turn: Callable[[], None] = lambda: None) -> None:
    # On a thread of its own, since deleting a long history would hold up repairs.
    threading.Thread(target=_tend_history, args=[stop], name="expiry", daemon=True).start()
    watcher, sweeps = Watcher(), Sweeps()
    try:
        while not stop.is_set():
            on_turn()
            _turn(watcher, sweeps, stop)
    finally:
        watcher.stop_watches()
        with suppress(*SESSION_LOST):  # then its leases run out
            resign(watcher.id)
        connection.close()


def _turn(watcher: Watcher, sweeps: Sweeps, stop: threading.Event) -> None:
    try:
        sweeps.run()
        watcher.tick()
        watcher.listen(TICK_SECONDS)
    except SESSION_LOST as error:
        log.warning("Postgres is unavailable: %s", error)
        watcher.stop_watches()  # a sighting may be lost, and listing again makes up for it
        connection.close()
        stop.wait(SECONDS_WITHOUT_DATABASE)


def _tend_history(stop: threading.Event) -> None:
    while not stop.is_set():
        for chore, what in ((count_events, "counted"), (expire_history, "deleted")):
            try:
                chore()
            except Exception:
                log.exception("Old history could not be %s. The next attempt is in an hour.", what)
            finally:
                connection.close()
        stop.wait(EXPIRY_SECONDS)
