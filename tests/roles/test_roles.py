import contextlib
import http.client
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
import redis
from django.contrib.auth.hashers import PBKDF2PasswordHasher

from controlplane.local.sandbox.cluster import serving_pair
from tests.events.receiver import Receiver
from tests.roles.conftest import ROLES
from tests.roles.support import PASSWORD, get, status
from tests.support import until


def rows(site, query):
    with psycopg.connect(site.settings["DATABASE_URL"]) as database:
        return database.execute(query).fetchall()


def probes(site, path):
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda role: status(site.ports[role], path, Host="10.1.2.3:8000"), ROLES))


def assert_unavailable(site):
    port = site.ports["web"]
    api = get(port, "/api/v1/clusters/", Authorization=f"Bearer {site.token}")
    assert (api.status, api.headers["Retry-After"]) == (503, "5")
    assert (api.json()["code"], api.json()["fields"]) == ("unavailable", {})
    page = get(port, "/", Cookie=f"sessionid={'a' * 32}")
    assert (page.status, page.headers["Retry-After"]) == (503, "5")
    assert b"cannot reach its database" in page.data
    assert probes(site, "/healthz") == [200] * 3
    assert probes(site, "/readyz") == [503] * 3


def assert_recovers(site):
    until(lambda: probes(site, "/readyz") == [200] * 3, "every role to be ready", 60)
    assert site.api.request("GET", "clusters/")[0] == 200


@contextlib.contextmanager
def frozen_postgres(site):
    sessions = [pid for (pid,) in rows(site, "SELECT pid FROM pg_stat_activity WHERE application_name = 'leastwise'")]

    def send(number):
        for pid in (site.process("postgres").pid, *sessions):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    send(signal.SIGSTOP)
    try:
        yield
    finally:
        send(signal.SIGCONT)


def test_no_role_is_ready_before_the_migration(site):
    assert [(reply.status, b"not migrated" in reply.data) for reply in site.before_migration] == [(503, True)] * 3
    assert "Traceback" not in "".join(map(site.log, ROLES))


def test_probes_answer_under_a_pod_address(site):
    assert probes(site, "/healthz") == probes(site, "/readyz") == [200] * 3
    assert status(site.ports["web"], "/", Host="10.1.2.3:8000") == 400


def test_migrating_again_leaves_the_administrator_alone(site):
    (site.folder / "password").write_text("another long password")
    assert site.run("migrate", "--admin-password-file", site.folder / "password").returncode == 0
    [(stored,)] = rows(site, "SELECT password FROM auth_user WHERE is_superuser")
    assert PBKDF2PasswordHasher().verify(PASSWORD, stored)


def test_the_cache_reaches_redis_over_tls(site):
    site.run("shell", "-c", "from django.core.cache import cache; cache.set('over-tls', 1)", module="django")
    with redis.Redis.from_url(site.settings["REDIS_URL"]) as client:
        assert client.keys("*over-tls")


def test_an_unknown_authority_is_refused(site):
    (other := site.folder / "other.crt").write_text(serving_pair()[0])
    site.start("worker", "doubter", REDIS_URL=site.redis_url)
    migration = site.run("migrate", DATABASE_URL=f"{site.postgres_url}?sslmode=verify-full&sslrootcert={other}")
    assert (migration.returncode, "certificate verify failed" in migration.stderr) == (6, True)
    until(lambda: "certificate verify failed" in site.log("doubter"), "the worker to refuse Redis", 60)
    assert status(site.ports["doubter"], "/readyz") == 503
    site.process("doubter").terminate()
    assert site.process("doubter").wait(30) == 0
    site.supervisor.stop("doubter")


def test_without_postgres_the_answer_is_503(site):
    with site.without("postgres"):
        assert_unavailable(site)
    assert_recovers(site)


def test_a_frozen_postgres_is_not_waited_for(site):
    with ThreadPoolExecutor(16) as pool:  # so that the server's threads hold connections
        list(pool.map(lambda _: site.api.call("GET", "clusters/"), range(32)))
    with frozen_postgres(site):
        assert_unavailable(site)
    assert_recovers(site)


def test_without_redis_only_the_worker_is_not_ready(site):
    with site.without("redis"):
        site.await_probe("worker", "/readyz", 503)
        assert probes(site, "/healthz") == [200] * 3
        assert probes(site, "/readyz") == [200, 503, 200]
        site.api.call("POST", "teams/", {"name": "made-without-redis"})
    assert_recovers(site)


def test_a_missing_setting_is_one_line(site):
    ended = site.run("worker", REDIS_URL=None)
    (line,) = ended.stderr.splitlines()
    assert (ended.returncode, "REDIS_URL" in line) == (1, True)


def test_a_port_in_use_is_one_line(site):
    ended = site.run("web", "--bind", f"127.0.0.1:{site.ports['web']}")
    (line,) = ended.stderr.splitlines()
    assert (ended.returncode, "Cannot listen" in line) == (1, True)


@contextlib.contextmanager
def terminated(site, role):
    process = site.process(role)
    process.terminate()
    yield process
    assert process.wait(30) == 0, site.log(role)
    site.supervisor.restart(role)


def test_web_keeps_idle_connections_open_until_it_stops(site):
    site.await_probe("web", "/readyz")
    address = "127.0.0.1", site.ports["web"]
    balancer = http.client.HTTPConnection(*address, timeout=7)
    with contextlib.closing(balancer), socket.create_connection(address) as unused:
        balancer.request("GET", "/healthz")
        balancer.getresponse().read()
        with pytest.raises(TimeoutError):
            balancer.sock.recv(1)
        with terminated(site, "web"):
            for connection in (balancer.sock, unused):
                connection.settimeout(20)  # less than requests are given to finish
                assert connection.recv(1) == b""
    site.await_probe("web", "/readyz")


def test_web_finishes_a_request_before_it_stops(site):
    site.await_probe("web", "/readyz")
    with psycopg.connect(site.settings["DATABASE_URL"]) as blocker, ThreadPoolExecutor() as pool:
        blocker.execute("LOCK auth_user")
        request = pool.submit(site.api.request, "GET", "me/")
        until(lambda: rows(site, "SELECT 1 FROM pg_locks WHERE NOT granted"), "the request to wait")
        with terminated(site, "web") as process:
            with pytest.raises(TimeoutError):
                request.result(1.5)
            assert process.poll() is None
            blocker.rollback()
            assert request.result(30)[0] == 200
    site.await_probe("web", "/readyz")


def test_a_worker_finishes_its_task_before_it_stops(site):
    receiver = Receiver()
    receiver.answering.clear()
    try:
        site.api.call("POST", "sinks/", {"name": "slow", "url": receiver.url, "reasons": ["Created"]})
        site.api.call("POST", "teams/", {"name": "announced"})
        until(lambda: receiver.requests, "a delivery to be under way")
        with terminated(site, "worker"):
            until(lambda: b"not taking tasks" in get(site.ports["worker"], "/readyz").data, "the drain to begin")
            assert status(site.ports["worker"], "/healthz") == 200
            receiver.answering.set()
    finally:
        receiver.stop()
    assert set(rows(site, "SELECT state, attempts FROM extensions_delivery")) == {("Delivered", 1)}
    site.await_probe("worker", "/readyz")


def test_a_watcher_ends_its_turn_before_it_stops(site):
    with psycopg.connect(site.settings["DATABASE_URL"]) as blocker:
        blocker.execute("LOCK extensions_cluster")
        until(lambda: rows(site, "SELECT 1 FROM pg_locks WHERE NOT granted"), "the turn to wait")
        with terminated(site, "watcher"):
            assert status(site.ports["watcher"], "/healthz") == 200
            blocker.rollback()
    site.await_probe("watcher", "/readyz")
