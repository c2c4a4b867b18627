"""Outbound connections. Each has a timeout, verifies TLS, and passes the address guard."""

import ipaddress
import socket
import ssl
import tempfile
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, NewConnectionError, ProtocolError, SSLError
from urllib3.exceptions import TimeoutError as TimedOut
from urllib3.util.connection import create_connection

CONNECT_SECONDS = 5
READ_SECONDS = 30
# Link-local ranges, and the cloud metadata services that lie outside them.
FORBIDDEN_NETWORKS = [
    ipaddress.ip_network(network)
    for network in ("169.254.0.0/16", "fe80::/10", "fd00:ec2::254/128", "100.100.100.200/32")
]
# Mapped and NAT64 addresses, which reach the IPv4 address in their last four bytes.
IPV4_IN_IPV6 = [ipaddress.ip_network("::ffff:0:0/96"), ipaddress.ip_network("64:ff9b::/96")]


class ForbiddenAddressError(HTTPError):
    pass


def check_address(address: str) -> None:
    parsed = ipaddress.ip_address(address)
    if any(parsed in network for network in IPV4_IN_IPV6):
        parsed = ipaddress.IPv4Address(parsed.packed[-4:])
    if any(parsed in network for network in FORBIDDEN_NETWORKS):
        raise ForbiddenAddressError(f"{address} is a link-local or metadata address, which Leastwise never contacts")


class GuardedConnection(HTTPConnection):
    def _new_conn(self) -> socket.socket:
        # Dial the very addresses that were checked: a second look-up could answer differently.
        try:
            addresses = [
                str(found[4][0]) for found in socket.getaddrinfo(self.host, self.port, type=socket.SOCK_STREAM)
            ]
        except (OSError, UnicodeError):
            raise NewConnectionError(self, "the host name does not resolve") from None
        for address in addresses:
            check_address(address)
        cause = ""
        for address in addresses:
            try:
                return create_connection((address, self.port), self.timeout, socket_options=self.socket_options)
            except OSError as error:
                cause = error.strerror or str(error)
        raise NewConnectionError(self, cause.lower())


class GuardedTLSConnection(GuardedConnection, HTTPSConnection):
    pass


class GuardedPool(urllib3.HTTPConnectionPool):
    ConnectionCls = GuardedConnection


class GuardedTLSPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = GuardedTLSConnection


def pool_manager(**options: Any) -> urllib3.PoolManager:
    """Connections that neither retry nor follow redirects, since either could send a credential astray."""
    timeout = urllib3.Timeout(connect=CONNECT_SECONDS, read=READ_SECONDS)
    manager = urllib3.PoolManager(timeout=timeout, retries=False, maxsize=8, **options)
    manager.pool_classes_by_scheme = {"http": GuardedPool, "https": GuardedTLSPool}
    return manager


def tls_context(authority: str = "", certificate: str = "", key: str = "") -> ssl.SSLContext:
    """Trust `authority` alone, or the system's authorities if it is empty. All three are PEM text."""
    context = ssl.create_default_context(cadata=authority or None)
    # Python 3.13 turned strict checks on, and the authorities of older clusters fail them.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if certificate:
        with tempfile.NamedTemporaryFile("w") as pair:  # `ssl` reads keys from files only
            pair.write(f"{certificate}\n{key}")
            pair.flush()
            context.load_cert_chain(pair.name, password="")
    return context


def explain(error: HTTPError) -> str:
    """Why a connection failed, in words that hold no part of the request."""
    cause = error.args[0] if error.args else None
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its certificate is not trusted ({cause.verify_message}); check the certificate authority"
    if isinstance(error, SSLError):
        return f"the TLS handshake failed ({getattr(cause, 'reason', cause)})"
    if isinstance(error, NewConnectionError):
        return str(error).rpartition(": ")[2]
    if isinstance(error, TimedOut):
        return "it did not answer in time"
    if isinstance(error, ProtocolError):
        return "it closed the connection"
    return str(error)
