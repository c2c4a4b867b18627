"""Passes, deliveries and pulls, under Celery. On SIGTERM it takes no new task and finishes those that it has."""

import logging
import os
import warnings
from collections.abc import Sequence
from typing import Any

from celery import bootsteps
from celery.exceptions import SecurityWarning

from controlplane.celery import app
from controlplane.interpreter import collect_garbage_seldom
from controlplane.roles.probes import Probes, Pulse
from controlplane.roles.schema import await_database, database_problem
from extensions.net.pools import allow_many_sockets

BEAT_SECONDS = 5

pulse = Pulse()


class Beating(bootsteps.StartStopStep):  # type: ignore[misc]
    """Celery stops this step while it reconnects and while it drains, when its loop does not turn."""

    requires = ("celery.worker.consumer.tasks:Tasks",)
    _timer: Any = None

    def start(self, consumer: Any) -> None:
        pulse.beat()
        self._timer = consumer.timer.call_repeatedly(BEAT_SECONDS, pulse.beat)

    def stop(self, consumer: Any) -> None:
        if self._timer:
            self._timer.cancel()
        pulse.rest()

    shutdown = stop


def readiness() -> str | None:
    return database_problem() or ("The worker is not taking tasks from Redis." if pulse.is_resting else None)


PROBES = Probes(pulse.problem, readiness)


def work(queues: Sequence[str], concurrency: int) -> int:
    """Return the exit status."""
    await_database()
    allow_many_sockets()
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every view, which no task needs
    logging.captureWarnings(True)  # or Celery's would break the log's format
    if os.geteuid() != 0:  # Celery takes a user whose group has no name, as in a container, for root
        warnings.simplefilter("ignore", SecurityWarning)
    app.steps["consumer"].add(Beating)
    worker = app.Worker(
        queues=list(queues),
        concurrency=concurrency,
        pool="prefork",  # the only one that enforces time limits
        quiet=True,  # the banner is not a log line
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    collect_garbage_seldom()
    worker.start()
    return int(worker.exitcode or 0)
