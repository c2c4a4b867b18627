"""Calls to a cluster that the watcher does not wait for."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

from django.db import connection

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")


def in_background(name: str, chore: Callable[[], None]) -> threading.Thread:
    """On a thread of its own, so that a silent cluster holds up neither the watcher nor another cluster."""

    def run() -> None:
        try:
            chore()
        except Exception:
            log.exception("The %s failed.", name)
        finally:
            connection.close()

    (thread := threading.Thread(target=run, name=name, daemon=True)).start()
    return thread


class Rounds(Generic[Answer]):
    """A chore that comes again and again, and never overlaps itself."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._thread: threading.Thread | None = None
        self._answer: Answer | None = None

    @property
    def is_under_way(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def start(self, ask: Callable[[], Answer]) -> None:
        def run() -> None:
            self._answer = ask()

        self._thread = in_background(f"round of {self._name}", run)

    def collect(self) -> Answer | None:
        """What the last round has found, once. Call it when none is under way."""
        answer, self._answer = self._answer, None
        return answer
