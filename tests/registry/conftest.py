import os
import socket
from contextlib import ExitStack

import pytest

from tests.support.registry import serving

BUNDLE = {"manifests/csv.yaml": b"kind: ClusterServiceVersion\n", "metadata/annotations.yaml": b"annotations: {}\n"}


@pytest.fixture(autouse=True)
def loopback_only(monkeypatch):
    """No proxy, and every name under .test is this machine, which stands in for a host elsewhere."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    resolve = socket.getaddrinfo

    def resolve_locally(host, *arguments, **options):
        assert host == "127.0.0.1" or host.endswith(".test")
        return resolve("127.0.0.1", *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve_locally)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda respond, tls=None: stack.enter_context(serving(respond, tls))


@pytest.fixture
def files():
    return BUNDLE


@pytest.fixture(scope="session")
def image(registry):
    return registry.push("team/bundle:v1", BUNDLE)


@pytest.fixture
def front(serve, registry, image):
    """Puts a fault in front of the real registry. A request for which `fault` returns nothing passes through."""

    def start(fault=lambda request: None, tls=None):
        host = serve(lambda request: request.answer(*(fault(request) or request.fetch(registry.host))), tls)
        return image.replace(registry.host, host)

    return start
