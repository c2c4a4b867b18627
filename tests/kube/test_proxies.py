"""A kubeconfig's `proxy-url`. The API server goes by a name that only the proxy knows."""

import logging
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from controlplane.local.host import free_port
from controlplane.local.sandbox.cluster import serving_pair
from extensions.actions.clusters import register_cluster
from extensions.kube import pacing
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.errors import UnreachableError
from extensions.kube.kubeconfig import read_kubeconfig
from extensions.kube.streams import WatchStream
from extensions.kube.transport import JSON, Transport
from extensions.models import Cluster
from extensions.net import pools
from extensions.watcher.credentials import renew
from tests.api.support import Api, stored
from tests.api.test_clusters import edited
from tests.kube.test_recognition import issue
from tests.support.cast import Operator
from tests.support.proxies import connect_proxy

PRIVATE = "api.private.test:6443"
SECRET = "open-sesame"
LOGIN, LOGIN_IN_URL = f"doorman:{SECRET}/é", f"doorman:{SECRET}%2F%C3%A9"


@pytest.fixture(autouse=True)
def only_the_proxy_knows_the_name(monkeypatch):
    monkeypatch.setattr(pools, "_resolve", lambda host: [host] if host == "127.0.0.1" else [])


@pytest.fixture
def proxy(kube):
    with connect_proxy({PRIVATE: kube.server}, login=LOGIN) as started:
        yield started


def behind(url, kubeconfig, login=LOGIN_IN_URL):
    proxy_url = url.replace("://", f"://{login}@") if login else url
    return edited(kubeconfig, {"server": f"https://{PRIVATE}", "tls-server-name": "localhost", "proxy-url": proxy_url})


def serving_context(folder):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "serving.crt", folder / "serving.key")
    return context


def test_an_install_and_a_renewal_go_through_it_and_its_login_shows_nowhere(
    proxy, kube, administrator, team, client, caplog
):
    caplog.set_level(logging.DEBUG)
    api = Api.of(administrator)
    created = api.call(201, "POST", "clusters/", {"name": "lab", "kubeconfig": behind(proxy.url, issue(kube))})
    assert (created["server"], created["proxy"]) == (f"https://{PRIVATE}", proxy.url)
    renew(before := Cluster.objects.get())
    assert Cluster.objects.get().endpoint().token != before.endpoint().token
    Operator(administrator, team, Cluster.objects.get(), kube).install()

    client.force_login(administrator)
    pages = [client.get(path).text for path in ("/clusters/", "/clusters/lab/")]
    assert all(proxy.url in page for page in pages)
    assert SECRET not in str([created, api.get("events/"), api.get("export/"), pages, stored(), caplog.text])


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_watch_goes_through_it_and_can_be_interrupted(kube, scheme):
    tls = serving_context(kube.admin_kubeconfig.parent) if scheme == "https" else None
    with connect_proxy({PRIVATE: kube.server}, login=LOGIN, tls=tls) as proxy, ThreadPoolExecutor() as threads:
        transport = Transport(read_kubeconfig(behind(proxy.url, kube.admin_kubeconfig.read_text())), {})
        query = {"watch": "true", "fieldSelector": "metadata.name=default"}
        stream = WatchStream(transport.stream("/api/v1/namespaces", query, JSON, silence=60), PRIVATE)
        events = iter(stream)
        assert next(events).name == "default"
        waiting = threads.submit(list, events)
        stream.interrupt()
        with suppress(UnreachableError):
            waiting.result(timeout=30)
        stream.close()


def refusal(kubeconfig):
    with pytest.raises(UnreachableError) as refused:
        ControlPlaneClient(read_kubeconfig(kubeconfig)).version()
    assert SECRET not in str(refused.value)
    return str(refused.value)


def test_a_failure_names_the_proxy_and_the_cause(proxy, kube):
    wrong_login = refusal(behind(proxy.url, kube.kubeconfig(), f"stranger:{SECRET}"))
    assert f"https://{PRIVATE} through {proxy.url}: the proxy's login is missing or wrong" in wrong_login
    assert "the proxy failed (connection refused)" in refusal(
        behind(f"http://127.0.0.1:{free_port()}", kube.kubeconfig())
    )
    misnamed = edited(behind(proxy.url, kube.kubeconfig()), {"tls-server-name": ""})
    assert "its certificate is not trusted" in refusal(misnamed)
    proxy.routes.clear()
    assert "would not connect to it (HTTP 502)" in refusal(behind(proxy.url, kube.kubeconfig()))


def test_an_untrusted_proxy_gets_no_login(kube, tmp_path):
    for name, pem in zip(("serving.crt", "serving.key"), serving_pair(), strict=True):
        (tmp_path / name).write_text(pem)
    with connect_proxy({}, tls=serving_context(tmp_path)) as proxy:
        assert "the proxy failed (its certificate is not trusted" in refusal(behind(proxy.url, kube.kubeconfig()))
    assert proxy.asked == []


def test_the_words_of_what_is_no_proxy_are_not_repeated(kube):
    def greet():
        with listener.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(f"SSH-2.0-{SECRET}\r\n".encode())

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=greet, daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        assert "does not answer CONNECT" in refusal(behind(url, kube.kubeconfig()))


def test_one_address_is_registered_and_paced_once_for_each_proxy(proxy, kube, administrator):
    first = register_cluster(administrator, name="first", kubeconfig=behind(proxy.url, kube.kubeconfig()))
    again = {"name": "again", "kubeconfig": behind(proxy.url, kube.kubeconfig())}
    assert "registered already" in Api.of(administrator).call(400, "POST", "clusters/", again)["message"]
    try:
        pacing.pace_of(*first.route).rest("300")
        with connect_proxy({PRIVATE: kube.server}) as other:
            register_cluster(administrator, name="second", kubeconfig=behind(other.url, kube.kubeconfig(), ""))
    finally:
        pacing.pace_of.cache_clear()


def test_the_same_address_behind_another_proxy_is_no_evidence_of_the_same_cluster(
    proxy, kube, administrator, monkeypatch
):
    monkeypatch.setattr(ControlPlaneClient, "fingerprint", lambda client: "")
    api = Api.of(administrator)
    register_cluster(administrator, name="lab", kubeconfig=behind(proxy.url, issue(kube)))
    api.call(200, "PATCH", "clusters/lab/", {"kubeconfig": behind(proxy.url, issue(kube))})
    with connect_proxy({PRIVATE: kube.server}) as other:
        refused = api.call(400, "PATCH", "clusters/lab/", {"kubeconfig": behind(other.url, issue(kube), "")})
    assert "may lead to a different cluster" in refused["message"]
