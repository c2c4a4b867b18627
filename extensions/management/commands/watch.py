import signal
import threading
from typing import Any

from django.core.management.base import BaseCommand

from extensions.models.sessions import end_stalled_transactions
from extensions.watcher.loop import run_watcher

STACK_BYTES = 512 * 1024  # each watch is a thread


class Command(BaseCommand):
    help = "Watches the clusters and wakes workers for whatever is due, until it is stopped."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        threading.stack_size(STACK_BYTES)
        end_stalled_transactions()
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        run_watcher(stop)
