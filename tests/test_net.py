"""The address guard. Only servers of the tests' own are ever at the far end, even were the guard to fail."""

import socket

import pytest
from django.core.exceptions import ValidationError

from extensions.actions.catalogs import register_catalog
from extensions.actions.sinks import create_sink
from extensions.events.recording import record
from extensions.ingest.images import pull_bundle
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import UnreachableError
from extensions.models import Delivery
from extensions.net import pools
from extensions.net.addresses import address_policy
from extensions.registry.access import RegistryAccess
from extensions.registry.images import RegistryError
from tests.events.support import flush
from tests.ingest.support import worked_off
from tests.support.proxies import connect_proxy
from tests.support.registry import serving

REFUSED = {
    "link-local or metadata": "169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192 fd00:ec2::254 fd00:ec2::23 "
    "fd20:ce::254 fe80::1%eth0 ::ffff:a9fe:a9fe ::169.254.169.254 ::ffff:0:169.254.169.254 64:ff9b::169.254.169.254 "
    "64:ff9b:1::169.254.169.254 2002:a9fe:a9fe:: 2001:0:cb00:7107::5601:5601",
    "unspecified": "0.0.0.0 0.1.2.3 :: ::ffff:0.0.0.0",
    "multicast or broadcast": "224.0.0.1 255.255.255.255 ff02::1",
    "loopback": "127.0.0.1 127.8.9.10 ::1 ::ffff:127.0.0.1 2002:7f00:1::",
}
DENIED = "127.0.0.2 is in LEASTWISE_DENIED_NETWORKS"


def objection(address):
    return address_policy().objection(address)


@pytest.mark.parametrize(("kind", "addresses"), REFUSED.items())
def test_these_are_refused_in_every_spelling_whatever_is_listed_as_allowed(monkeypatch, kind, addresses):
    monkeypatch.delenv("LEASTWISE_ALLOW_LOOPBACK")
    monkeypatch.setenv("LEASTWISE_ALLOWED_NETWORKS", "0.0.0.0/0,::/0")
    assert [address for address in addresses.split() if f"{kind} address" not in objection(address)] == []


@pytest.mark.parametrize(
    "address", ["127.0.0.1", "::1", "10.96.0.1", "169.255.0.1", "203.0.113.7", "fd00::1", "64:ff9b::203.0.113.7"]
)
def test_the_addresses_that_clusters_have_are_allowed(address):
    assert objection(address) == ""


def test_an_administrator_narrows_it_and_a_denial_wins(monkeypatch):
    monkeypatch.setenv("LEASTWISE_ALLOWED_NETWORKS", "10.0.0.0/8, fd01::/16")
    monkeypatch.setenv("LEASTWISE_DENIED_NETWORKS", "10.1.0.0/16")
    assert not any(map(objection, ("10.2.0.1", "::ffff:10.2.0.1", "fd01::1")))
    assert all("is in LEASTWISE_DENIED" in objection(each) for each in ("10.1.0.1", "::ffff:10.1.0.1"))
    assert all("is outside" in objection(each) for each in ("192.0.2.1", "127.0.0.1", "2002:a02:1::"))


@pytest.mark.parametrize("setting", ["ALLOW_LOOPBACK", "DENIED_NETWORKS", "ALLOWED_NETWORKS"])
def test_a_malformed_setting_is_named(monkeypatch, setting):
    monkeypatch.setenv(f"LEASTWISE_{setting}", "10.0.0.1/8")
    with pytest.raises(ValueError, match=f"LEASTWISE_{setting} must"):
        address_policy()


@pytest.fixture
def denied(monkeypatch):
    """A host whose name resolves to a denied address. The test fails if that is dialled."""
    monkeypatch.setenv("LEASTWISE_DENIED_NETWORKS", "127.0.0.2")
    monkeypatch.setenv("no_proxy", "*")
    names = {"denied.test": ["127.0.0.2"], "both.test": ["127.0.0.2", "127.0.0.1"], "127.0.0.1": ["127.0.0.1"]}
    dial = pools.create_connection

    def dial_permitted(address, *arguments, **options):
        if address[0] != "127.0.0.1":
            pytest.fail(f"{address} was about to be dialled")
        return dial(address, *arguments, **options)

    monkeypatch.setattr(pools, "_resolve", lambda host: names.get(host, []))
    monkeypatch.setattr(pools, "create_connection", dial_permitted)
    with socket.create_server(("127.0.0.2", 0)) as own:
        yield f"denied.test:{own.getsockname()[1]}"


def test_a_cluster_passes_the_guard(denied):
    with pytest.raises(UnreachableError, match=DENIED):
        ControlPlaneClient(Endpoint(f"https://{denied}")).version()


def test_a_clusters_proxy_passes_the_guard(denied):
    with pytest.raises(UnreachableError, match=rf"the proxy is refused \({DENIED}\)"):
        ControlPlaneClient(Endpoint("https://unknown.test", proxy=f"http://{denied}")).version()


def test_a_clusters_proxy_is_asked_for_nothing_that_the_guard_refuses_or_cannot_check(denied, monkeypatch):
    monkeypatch.setenv("LEASTWISE_ALLOWED_NETWORKS", "127.0.0.0/8")
    with connect_proxy({}) as proxy:
        for host, refusal in ((denied, DENIED), ("unknown.test", "does not resolve here")):
            with pytest.raises(UnreachableError, match=refusal):
                ControlPlaneClient(Endpoint(f"https://{host}", proxy=proxy.url)).version()
    assert proxy.asked == []


def test_a_registry_its_redirects_and_its_token_realm_pass_the_guard(denied):
    with pytest.raises(RegistryError, match=DENIED):
        pull_bundle(f"{denied}/bundle", RegistryAccess())
    redirect = 307, {"Location": f"https://{denied}/elsewhere"}
    challenge = 401, {"WWW-Authenticate": f'Bearer realm="https://{denied}/token"'}
    for answer in (redirect, challenge):
        with (
            serving(lambda request, answer=answer: request.answer(*answer)) as host,
            pytest.raises(RegistryError, match=DENIED),
        ):
            pull_bundle(f"{host}/bundle", RegistryAccess())


def test_a_catalog_passes_the_guard(denied, administrator):
    assert DENIED in worked_off(register_catalog(administrator, name="far", url=f"https://{denied}")).message


def test_a_sink_passes_the_guard(denied, administrator):
    with pytest.raises(ValidationError, match=DENIED):
        create_sink(administrator, name="plain", url="http://127.0.0.2/hook")
    sink, _ = create_sink(administrator, name="named", url=f"http://{denied}/hook")
    record(sink.subject, "Tested", "A test.")
    flush()
    assert DENIED in Delivery.objects.get().last_error


def test_of_a_names_addresses_only_the_permitted_are_dialled(denied):
    with serving(lambda request: request.answer(204)) as host:
        assert pools.pool_manager().request("GET", f"http://{host.replace('127.0.0.1', 'both.test')}").status == 204


def test_a_proxy_is_asked_for_nothing_that_the_guard_refuses_or_cannot_check(denied, monkeypatch):
    asked = []
    with serving(asked.append) as proxy:
        monkeypatch.setenv("http_proxy", proxy)
        monkeypatch.setenv("no_proxy", "")
        monkeypatch.setenv("LEASTWISE_ALLOWED_NETWORKS", "127.0.0.0/8")
        for host, refusal in ((denied, DENIED), ("unknown.test", "does not resolve here")):
            with pytest.raises(pools.ForbiddenAddressError, match=refusal):
                pools.Routes().open("GET", f"http://{host}/")
    assert asked == []
