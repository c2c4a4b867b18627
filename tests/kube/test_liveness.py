"""A wait for one answer, which a real API server cannot be made to draw out at will."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import UnresponsiveError
from extensions.kube.transport import Transport


class Handler(BaseHTTPRequestHandler):
    """It answers anything else only once it has answered a ping."""

    def do_GET(self):
        if self.path == "/version" and self.server.is_alive:
            self.server.pinged.set()
        self.server.pinged.wait(60)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"slow": true}')

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pinged, server.url = threading.Event(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.pinged.set()
        server.shutdown()


def test_a_slow_answer_is_awaited_while_the_server_shows_life(server):
    server.is_alive = True
    assert Transport(Endpoint(server.url, patience=1), {}).call("GET", "/slow") == {"slow": True}


def test_the_wait_ends_once_it_shows_none(server):
    server.is_alive = False
    with pytest.raises(UnresponsiveError, match="did not answer in time"):
        Transport(Endpoint(server.url, patience=0.2), {}).call("GET", "/slow")
