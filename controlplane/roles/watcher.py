"""Watches the clusters and wakes workers. On SIGTERM it ends its turn and hands its clusters to another watcher."""

import signal
import threading

from controlplane.interpreter import collect_garbage_seldom
from controlplane.roles.probes import Probes, Pulse
from controlplane.roles.schema import await_database
from extensions.models.database import end_stalled_transactions
from extensions.net.pools import allow_many_sockets
from extensions.watcher.loop import run_watcher

STACK_BYTES = 512 * 1024  # each watch is a thread

pulse = Pulse()
PROBES = Probes(pulse.problem)


def watch() -> None:
    await_database()
    threading.stack_size(STACK_BYTES)
    allow_many_sockets()
    end_stalled_transactions()
    collect_garbage_seldom()
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    run_watcher(stop, on_turn=pulse.beat)
