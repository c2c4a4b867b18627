"""What can be shown of the real node on any machine. e2e/test_node.py runs it."""

import contextlib
import socket
from http.client import HTTPConnection

import pytest
from click.testing import CliRunner

from controlplane.cli.up import up
from controlplane.local.host import LOOPBACK, StartError
from controlplane.local.sandbox import cluster, tunnels
from controlplane.local.sandbox.node import launch, needs
from controlplane.local.supervisor import Supervisor
from extensions.net import pools
from tests.support.registry import serving


@contextlib.contextmanager
def through_proxy(dial, target):
    with socket.create_server((LOOPBACK, 0)) as listener:
        tunnels.proxy(listener, dial)
        with contextlib.closing(HTTPConnection(*listener.getsockname(), timeout=10)) as connection:
            connection.set_tunnel(target)
            yield connection
        listener.shutdown(socket.SHUT_RDWR)


def test_a_tunnel_carries_a_large_body_both_ways():
    body = bytes(range(256)) * 4096
    with (
        serving(lambda request: request.answer(200, body=request.body[::-1])) as host,
        through_proxy(lambda *address: socket.create_connection(address), host) as connection,
    ):
        connection.request("POST", "/", body)

        assert connection.getresponse().read() == body[::-1]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ("127.0.0.1:443", "no image from that address"),
        ("localhost:443", "no image from that address"),
        ("169.254.169.254:443", "no image from that address"),
        ("192.0.2.1:5432", "only from port 443"),
    ],
)
def test_the_way_out_for_images_leads_to_none_of_the_hosts_services(monkeypatch, target, cause):
    dialled = []
    monkeypatch.setenv("LEASTWISE_ALLOW_LOOPBACK", "true")
    monkeypatch.setattr(pools, "create_connection", lambda address, **_: dialled.append(address))

    with through_proxy(launch.dial_registry, target) as connection, pytest.raises(OSError, match=cause):
        connection.connect()

    assert not dialled


def test_a_machine_that_cannot_run_it_is_told_why_before_anything_is_made(monkeypatch, tmp_path):
    monkeypatch.setattr(needs, "is_root", lambda: False)

    result = CliRunner().invoke(up, ["--real-node", "--data-dir", str(tmp_path / "data")])

    assert "A real node needs root" in str(result.exception)
    assert not (tmp_path / "data").exists()


def test_a_sandbox_whose_certificate_pods_would_refuse_is_left_to_the_simulated_node(monkeypatch, tmp_path):
    sandbox = cluster.Sandbox(tmp_path / "sandbox", real_node=True)
    with monkeypatch.context() as as_released:
        as_released.setattr(cluster, "API_SERVICE_IP", LOOPBACK)
        sandbox._create_credentials()

    with Supervisor(tmp_path / "logs") as supervisor, pytest.raises(StartError, match="Choose another --data-dir"):
        sandbox.start(supervisor)
