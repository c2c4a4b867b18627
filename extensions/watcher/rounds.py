"""Calls to a cluster that the watcher does not wait for."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, TypeVar

log = logging.getLogger(__name__)

Answer = TypeVar("Answer")


class Rounds(Generic[Answer]):
    """One at a time, on a thread of its own. So a silent cluster holds up neither the watcher nor another cluster."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._thread: threading.Thread | None = None
        self._answer: Answer | None = None

    @property
    def is_under_way(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def start(self, ask: Callable[[], Answer]) -> None:
        self._thread = threading.Thread(target=self._run, args=[ask], name=self._name, daemon=True)
        self._thread.start()

    def collect(self) -> Answer | None:
        """What the last round has found, once. Call it when none is under way."""
        answer, self._answer = self._answer, None
        return answer

    def _run(self, ask: Callable[[], Answer]) -> None:
        try:
            self._answer = ask()
        except Exception:
            log.exception("A round of %s failed.", self._name)
