import signal
import threading
from typing import Any

from django.core.management.base import BaseCommand

from extensions.watcher.loop import run_watcher


class Command(BaseCommand):
    help = "Wakes workers for whatever is due, until it is stopped."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        stop = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stop.set())
        run_watcher(stop)
