"""What reaches the wire, where the `kubernetes` package's own habits differ from ours."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from kubernetes.client import ApiClient

from extensions.kube.endpoint import Endpoint, in_cluster_endpoint
from extensions.kube.errors import KubeError, UnauthorizedError, UnreachableError
from extensions.kube.transport import JSON, Transport
from extensions.net import pools


class Recording(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.headers, self.rfile.read(int(self.headers.get("Content-Length", 0)))))
        self.send_response(307 if self.path == "/moved" else 200)
        self.send_header("Location", "/")
        self.send_header("Content-Length", "9" if self.path == "/cut" else "2")
        self.end_headers()
        self.wfile.write(b"{}")

    do_PATCH = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def server(request):
    with HTTPServer(("127.0.0.1", 0), Recording) as server:
        server.requests = []
        server.endpoint = Endpoint(f"http://127.0.0.1:{server.server_port}", token=request.node.name)  # not cached yet
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_each_request_goes_under_its_own_name_whatever_the_default_headers_say(server, monkeypatch):
    def with_a_default(configuration):
        return ApiClient(configuration, "Impersonate-User", "somebody-else")

    monkeypatch.setattr("extensions.kube.transport.ApiClient", with_a_default)
    first, second = (Transport(server.endpoint, {"Impersonate-User": name}) for name in ("first", "second"))
    first.call("GET", "/")
    second.call("GET", "/")
    first.stream("/", {"watch": "true"}, JSON, 5).close()
    assert [headers.get_all("Impersonate-User") for headers, _ in server.requests] == [["first"], ["second"], ["first"]]
    assert {headers["Authorization"] for headers, _ in server.requests} == {f"Bearer {server.endpoint.token}"}


@pytest.mark.parametrize("content_type", [JSON, "application/json-patch+json", "application/apply-patch+yaml"])
def test_a_body_is_sent_as_compact_unescaped_json_under_its_own_type(server, content_type):
    Transport(server.endpoint, {}).call("PATCH", "/", body=[{"a": "é😀\x85"}], content_type=content_type)
    [(headers, body)] = server.requests
    assert (headers["Content-Type"], body.decode()) == (content_type, '[{"a":"é😀\\u0085"}]')


def test_a_redirect_is_not_followed(server):
    with pytest.raises(KubeError, match="HTTP 307"):
        Transport(server.endpoint, {}).call("GET", "/moved")
    assert len(server.requests) == 1


def test_an_answer_that_is_cut_short_counts_as_unreachable(server):
    with pytest.raises(UnreachableError, match="closed the connection"):
        Transport(server.endpoint, {}).call("GET", "/cut")


def test_a_silent_server_is_given_up_on(monkeypatch):
    monkeypatch.setattr(pools, "READ_SECONDS", 0.05)
    with HTTPServer(("127.0.0.1", 0), Recording) as silent, pytest.raises(UnreachableError, match="in time"):
        Transport(Endpoint(f"http://127.0.0.1:{silent.server_port}"), {}).call("GET", "/")


def test_the_address_guard_covers_calls_and_watches(server, monkeypatch):
    monkeypatch.setenv("LEASTWISE_ALLOW_LOOPBACK", "false")
    with pytest.raises(UnreachableError, match="loopback"):
        Transport(server.endpoint, {}).call("GET", "/")
    with pytest.raises(UnreachableError, match="loopback"):
        Transport(server.endpoint, {}).stream("/", {"watch": "true"}, JSON, 5)
    assert not server.requests


def test_the_in_cluster_credential_is_read_anew_each_time(tmp_path, monkeypatch):
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "::1")
    monkeypatch.delenv("KUBERNETES_SERVICE_PORT", raising=False)
    (tmp_path / "ca.crt").write_text("authority\n")
    with pytest.raises(UnauthorizedError, match=r"Cannot read .*/token: No such file"):
        in_cluster_endpoint(tmp_path)
    (tmp_path / "token").touch()
    with pytest.raises(UnauthorizedError, match="empty"):
        in_cluster_endpoint(tmp_path)
    for token in ("first", "rotated"):
        (tmp_path / "token").write_text(f"{token}\n")
        assert in_cluster_endpoint(tmp_path) == Endpoint("https://[::1]:443", "authority", token=token)
