"""Who the client is, behind reverse proxies."""

from contextlib import suppress
from ipaddress import ip_address

from django.conf import settings
from django.http import HttpRequest
from django.utils.deprecation import MiddlewareMixin

from controlplane.environment import is_confidential

PROTO = "HTTP_X_FORWARDED_PROTO"
SPARED = "leastwise.spared_https"


class ClientAddressMiddleware(MiddlewareMixin):
    """Sets REMOTE_ADDR, which limits and events read.

    Each proxy appends its peer to X-Forwarded-For, so entries count from the right. A client can forge the rest.
    """

    def process_request(self, request: HttpRequest) -> None:
        hops = request.headers.get("X-Forwarded-For", "").split(",")
        if 0 < settings.LEASTWISE_TRUSTED_PROXIES <= len(hops):
            with suppress(ValueError):
                request.META["REMOTE_ADDR"] = str(ip_address(_without_port(hops[-settings.LEASTWISE_TRUSTED_PROXIES])))


class LoopbackApiMiddleware(MiddlewareMixin):
    """Spares the API calls that stay on this machine, such as those of `up`, the redirect to https.

    SecurityMiddleware exempts only by path, so it alone is shown such a call as secure.
    """

    def process_request(self, request: HttpRequest) -> None:
        if settings.SECURE_SSL_REDIRECT and request.path.startswith("/api/") and _stays_on_this_machine(request):
            request.META |= {PROTO: "https", SPARED: True}

    def process_view(self, request: HttpRequest, *_: object) -> None:
        if request.META.pop(SPARED, False):
            del request.META[PROTO]


def _stays_on_this_machine(request: HttpRequest) -> bool:
    """A proxy on this machine connects from loopback too, but it passes on the public Host, and adds its headers."""
    if request.META.keys() & {PROTO, "HTTP_X_FORWARDED_FOR"}:
        return False
    ends = request.META.get("REMOTE_ADDR", ""), request.META.get("HTTP_HOST", "")
    return all(is_confidential(f"http://{end}") for end in ends)


def _without_port(hop: str) -> str:
    hop = hop.strip()
    if hop.startswith("["):
        return hop[1:].partition("]")[0]
    return hop.partition(":")[0] if hop.count(":") == 1 else hop
