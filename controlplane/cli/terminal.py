"""What every command shares: exit codes, and the `--output` option. It is quick to import."""

from collections.abc import Callable
from typing import Any

import click

from extensions.errors import plain

REFUSED = 1
USAGE = 2
FINDING = 3
TIMEOUT = 4
NEEDS_PERSON = 5
UNREACHABLE = 6


class Failure(click.ClickException):
    """Ends the command with a message on standard error. The message may quote the server."""

    def __init__(self, message: str, exit_code: int = REFUSED) -> None:
        super().__init__(plain(message))
        self.exit_code = exit_code  # type: ignore[misc,unused-ignore]


class Unreachable(Failure):
    def __init__(self, message: str) -> None:
        super().__init__(message, UNREACHABLE)


class Refused(Failure):
    """The server answered with an error."""

    def __init__(self, status: int, code: str, message: str, fields: dict[str, list[str]] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.fields = fields or {}


def output_option(default: str, *others: str) -> Callable[[Any], Any]:
    """`text` is for people, and may change. The other formats are for programs."""
    formats = click.Choice([default, *others])
    return click.option("-o", "--output", type=formats, default=default, show_default=True, help="The format.")
