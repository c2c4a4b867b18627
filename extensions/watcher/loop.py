"""The watcher's main loop."""

import logging
import threading

from django.db import InterfaceError, OperationalError, connection

from extensions.watcher.sweep import sweep

log = logging.getLogger(__name__)

TICK_SECONDS = 0.2
SECONDS_WITHOUT_DATABASE = 2


def run_watcher(stop: threading.Event) -> None:
    while not stop.wait(TICK_SECONDS):
        try:
            sweep()
        except (InterfaceError, OperationalError) as error:
            log.warning("Postgres is unavailable: %s", error)
            connection.close()
            stop.wait(SECONDS_WITHOUT_DATABASE)
