"""The typed error with which any step ends a pass."""

from collections.abc import Iterable

from extensions.models import Reason

LISTED_AT_MOST = 10


class Halt(Exception):
    """The extension cannot get further now. The message names the cause, and the reason implies the next step."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message


def listing(items: Iterable[object]) -> str:
    """One line each, cut short so that a message stays readable."""
    lines = [str(item) for item in items]
    more = [f"…and {len(lines) - LISTED_AT_MOST} more."] if len(lines) > LISTED_AT_MOST else []
    return "\n".join(lines[:LISTED_AT_MOST] + more)


def halt_if(problems: Iterable[object], reason: Reason) -> None:
    if message := listing(problems):
        raise Halt(reason, message)
