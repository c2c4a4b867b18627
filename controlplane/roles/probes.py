"""`/healthz` and `/readyz`. They answer ahead of Django, so under any Host header and with no redirect to HTTPS."""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from controlplane.roles.schema import database_problem

STALL_SECONDS = 120
HEADERS = [("Content-Type", "text/plain; charset=utf-8"), ("Cache-Control", "no-store")]

Check = Callable[[], str | None]  # returns what is wrong


class Pulse:
    """The sign of life of a loop. One that is not meant to turn just now cannot be stalled."""

    def __init__(self) -> None:
        self._last_beat: float | None = None

    def beat(self) -> None:
        self._last_beat = time.monotonic()

    def rest(self) -> None:
        self._last_beat = None

    @property
    def is_resting(self) -> bool:
        return self._last_beat is None

    def problem(self) -> str | None:
        if (last := self._last_beat) is not None and (silence := time.monotonic() - last) > STALL_SECONDS:
            return f"The main loop has not turned for {silence:.0f} seconds."
        return None


@dataclass(frozen=True)
class Probes:
    liveness: Check = lambda: None
    readiness: Check = database_problem

    def answer(self, path: str) -> tuple[HTTPStatus, bytes] | None:
        if not (check := {"/healthz": self.liveness, "/readyz": self.readiness}.get(path)):
            return None
        problem = check()
        return HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK, f"{problem or 'ok'}\n".encode()

    def before(self, application: WSGIApplication) -> WSGIApplication:
        def probed(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            if not (answer := self.answer(environ.get("PATH_INFO", ""))):
                return application(environ, start_response)
            status, body = answer
            start_response(f"{status.value} {status.phrase}", [*HEADERS, ("Content-Length", str(len(body)))])
            return [body]

        return probed

    def listen(self, address: tuple[str, int]) -> None:
        """Serve on a thread, for a role that has no web server."""
        server = _Server(address, self)
        os.register_at_fork(after_in_child=server.socket.close)  # or an orphan of the pool would keep the port
        threading.Thread(target=server.serve_forever, name="probes", daemon=True).start()


class _Server(ThreadingHTTPServer):
    def __init__(self, address: tuple[str, int], probes: Probes) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        self.probes = probes
        super().__init__(address, _Handler)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = 5

    def do_GET(self) -> None:
        status, body = self.server.probes.answer(self.path.partition("?")[0]) or (HTTPStatus.NOT_FOUND, b"")
        self.send_response(status)
        for header in HEADERS:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """A line for each probe would drown the log."""
