"""Ports on the loopback interface, the only one that anything here binds to."""

import secrets
import socket

from controlplane.local.errors import StartError

LOOPBACK = "127.0.0.1"
# Below the range that the kernel gives to outgoing connections, so none takes a port before its server starts.
SERVER_PORTS = range(15_000, 32_000)


def require_free(port: int, advice: str = "") -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise StartError(f"Cannot listen on port {port}: {cause}. {advice}".strip()) from error


def free_port() -> int:
    for _ in range(100):
        port = secrets.choice(SERVER_PORTS)
        try:
            require_free(port)
        except StartError:
            continue
        return port
    raise StartError(f"Found no free port on {LOOPBACK}.")
