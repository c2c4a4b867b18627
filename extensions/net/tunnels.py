"""TLS connections through a proxy that a user has named. Unlike one in the environment, it passes the guard too."""

import re
import socket
import ssl
from functools import lru_cache
from http import HTTPStatus
from http.client import HTTPException
from typing import Any

import urllib3
from urllib3.exceptions import HTTPError
from urllib3.util.ssltransport import SSLTransport

from extensions.net import pools

_REFUSAL = re.compile(r"Tunnel connection failed: (\d{3})")


class TunnelConnection(pools.GuardedTLSConnection):
    """Its `host` is the proxy."""

    def connect(self) -> None:
        pools.check_proxied(self._tunnel_host or "")
        super().connect()
        if isinstance(self.sock, SSLTransport):  # TLS within TLS lacks the call by which another thread ends a read
            vars(self.sock)["shutdown"] = self.sock.socket.shutdown

    def _new_conn(self) -> socket.socket:
        try:
            return super()._new_conn()
        except pools.ForbiddenAddressError as error:
            raise pools.ForbiddenAddressError(f"the proxy is refused ({error})") from None

    def _tunnel(self) -> None:
        """Only the status is passed on. The words could repeat the login, or be the banner of some other service."""
        try:
            super()._tunnel()  # type: ignore[misc,unused-ignore]
        except TimeoutError:
            raise HTTPError("the proxy did not answer in time") from None
        except (OSError, HTTPException) as error:
            if not (refusal := _REFUSAL.match(str(error))):
                raise HTTPError("the proxy does not answer CONNECT as an HTTP proxy does") from None
            if int(refusal[1]) == HTTPStatus.PROXY_AUTHENTICATION_REQUIRED:
                raise HTTPError("the proxy's login is missing or wrong (HTTP 407)") from None
            raise HTTPError(f"the proxy would not connect to it (HTTP {refusal[1]})") from None


class TunnelPool(urllib3.HTTPSConnectionPool):
    ConnectionCls = TunnelConnection


class TunnelManager(pools.GuardedManager, urllib3.ProxyManager):
    pass


def tunnel_manager(proxy: str, login: str, authority: str, **options: Any) -> urllib3.PoolManager:
    if proxy.startswith("https:"):
        options["proxy_ssl_context"] = _trusting(authority)
    manager = TunnelManager(proxy, proxy_headers=pools.proxy_headers(login), **pools.with_defaults(options))
    manager.pool_classes_by_scheme = {"https": TunnelPool}
    return manager


@lru_cache(maxsize=256)
def _trusting(authority: str) -> ssl.SSLContext:
    """A proxy's certificate may be from the system's authorities, or from the server's, which kubectl goes by."""
    context = pools.tls_context()
    if authority:
        context.load_verify_locations(cadata=authority)
    return context
