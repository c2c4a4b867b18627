"""The Python interface that Leastwise offers to other programs. Every name that is not listed here is internal."""

from controlplane.cli import remote
from controlplane.cli.logins import Login, current_login
from controlplane.cli.terminal import Failure, Refused, Unreachable
from controlplane.offline import grant, render, review
from extensions.errors import InputError

__all__ = ["Client", "Failure", "InputError", "Refused", "Unreachable", "grant", "render", "review"]


class Client(remote.Client):
    """A client of the REST API. With neither an address nor a token, it uses the command line's login."""

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float | None = None) -> None:
        login = current_login() if url is None and token is None else Login.checked(url or "", token or "")
        super().__init__(login, remote.TIMEOUT if timeout is None else timeout)
