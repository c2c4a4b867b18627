"""Watches the clusters and wakes workers. On SIGTERM it ends its turn and hands its clusters to another watcher."""

import resource
import signal
import threading
from contextlib import suppress

from controlplane.roles.probes import Probes, Pulse
from controlplane.roles.schema import await_database
from extensions.models.database import end_stalled_transactions
from extensions.watcher.loop import run_watcher

STACK_BYTES = 512 * 1024  # each watch is a thread

pulse = Pulse()
PROBES = Probes(pulse.problem)


def watch() -> None:
    await_database()
    threading.stack_size(STACK_BYTES)
    _allow_many_sockets()
    end_stalled_transactions()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    run_watcher(stop, on_turn=pulse.beat)


def _allow_many_sockets() -> None:
    """Each watch is also a connection, and the usual soft limit is 1,024 open files."""
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):  # macOS reports a hard limit that it does not give
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
