"""The watcher's main loop."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from django.db import connection

from extensions.models.database import SESSION_LOST
from extensions.watcher.leases import resign
from extensions.watcher.retention import expire_history
from extensions.watcher.sweeps import Sweeps
from extensions.watcher.watcher import Watcher

log = logging.getLogger(__name__)

TICK_SECONDS = 0.25
EXPIRY_SECONDS = 3600
SECONDS_WITHOUT_DATABASE = 2


def run_watcher(stop: threading.Event, on_turn: Callable[[], None] = lambda: None) -> None:
    # On a thread of its own, since deleting a long history would hold up repairs.
    threading.Thread(target=_expire_hourly, args=[stop], name="expiry", daemon=True).start()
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


def _expire_hourly(stop: threading.Event) -> None:
    while not stop.is_set():
        try:
            expire_history()
        except Exception:
            log.exception("Old history could not be deleted. The next attempt is in an hour.")
        finally:
            connection.close()
        stop.wait(EXPIRY_SECONDS)
