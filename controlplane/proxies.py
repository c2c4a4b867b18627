"""Who the client is, behind reverse proxies."""

from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin


class ClientAddressMiddleware(MiddlewareMixin):
    """Sets REMOTE_ADDR, which limits and events read.

    Each proxy appends its peer to X-Forwarded-For, so entries count from the right. A client can forge the rest.
    """

    def process_request(self, request: HttpRequest) -> None:
        hops = request.headers.get("X-Forwarded-For", "").split(",")
        if 0 < settings.LEASTWISE_TRUSTED_PROXIES <= len(hops):
            with suppress(ValueError):
                request.META["REMOTE_ADDR"] = str(ip_address(_without_port(hops[-settings.LEASTWISE_TRUSTED_PROXIES])))


def _without_port(hop: str) -> str:
    hop = hop.strip()
    if hop.startswith("["):
        return hop[1:].partition("]")[0]
    return hop.partition(":")[0] if hop.count(":") == 1 else hop
