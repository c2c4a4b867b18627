"""Carries connections between two networks that have no route to each other."""

import contextlib
import socket
import threading
from collections.abc import Callable
from http.client import parse_headers
from pathlib import Path
from urllib.parse import urlsplit

# In the sandbox's folder. The API server asks here for each connection into the cluster, and the node answers.
EGRESS_SOCKET = "egress.sock"
BUFFER_BYTES = 65536
LONGEST_LINE = 1024


def egress_listener() -> socket.socket:
    """For a process that works in the sandbox's folder, whose own path may be too long for a socket."""
    Path(EGRESS_SOCKET).unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(EGRESS_SOCKET)
    listener.listen()
    return listener


def forward(listener: socket.socket, dial: Callable[[], socket.socket]) -> None:
    """Join each client to what `dial` reaches, in the background, until the listener is shut down."""
    _accept(listener, lambda client: _splice(client, dial()))


def proxy(listener: socket.socket, dial: Callable[[str, int], socket.socket]) -> None:
    """Serve HTTP's CONNECT likewise. The text of an OSError from `dial` is the reason that the client gets."""

    def tunnel(client: socket.socket) -> None:
        with client.makefile("rb", buffering=0) as request:  # a buffer would take bytes that are the tunnel's
            _, authority, _ = request.readline(LONGEST_LINE).decode().split()
            parse_headers(request)
        target = urlsplit(f"//{authority}")
        try:
            server = dial(target.hostname or "", target.port or 0)
        except OSError as error:
            client.sendall(f"HTTP/1.1 502 {error.strerror or error}\r\nContent-Length: 0\r\n\r\n".encode())
        else:
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            _splice(client, server)

    _accept(listener, tunnel)


def _accept(listener: socket.socket, serve: Callable[[socket.socket], None]) -> None:
    def attend(client: socket.socket) -> None:
        with client, contextlib.suppress(OSError, ValueError):  # a side went away, or did not speak HTTP
            serve(client)

    def loop() -> None:
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(target=attend, args=[listener.accept()[0]], daemon=True).start()

    threading.Thread(target=loop, daemon=True).start()


def _splice(client: socket.socket, server: socket.socket) -> None:
    with server:
        for side in (client, server):
            side.settimeout(None)
            if side.family != socket.AF_UNIX:
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        answers = threading.Thread(target=_pour, args=[server, client], daemon=True)
        answers.start()
        _pour(client, server)
        answers.join()


def _pour(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while chunk := source.recv(BUFFER_BYTES):
            sink.sendall(chunk)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
