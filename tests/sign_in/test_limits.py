"""Limits on guessing and on the API's rate, with Redis and without."""

import socket
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.contrib.auth import get_user
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.test import Client
from django.utils import timezone

from controlplane.cli import remote
from controlplane.cli.logins import Login
from controlplane.cli.terminal import Refused
from extensions.actions import rates
from extensions.actions.tokens import create_token
from extensions.models import Event
from extensions.watcher.retention import expire_history

PASSWORD = "a-long-and-rare-password"


@pytest.fixture
def person(administrator):
    administrator.set_password(PASSWORD)
    administrator.save()
    return administrator


@pytest.fixture(params=["answers", "refuses", "is silent"])
def redis(request, settings):
    with socket.socket() as server:
        server.bind(("127.0.0.1", 0))
        if request.param == "is silent":
            server.listen()
        if request.param != "answers":
            location = f"redis://127.0.0.1:{server.getsockname()[1]}/0"
            settings.CACHES = {"default": settings.CACHES["default"] | {"LOCATION": location}}
        yield


@pytest.fixture
def clock(monkeypatch):
    """It stands still, so that no window ends in mid-test."""
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(rates, "time", SimpleNamespace(time=lambda: clock.now))
    return clock


def signs_in(name="administrator", password=PASSWORD, **meta):
    client = Client(**meta)
    client.post("/accounts/login/", {"login": name, "password": password})
    return get_user(client).is_authenticated


def bearer(user):
    return Client(headers={"Authorization": f"Bearer {create_token(user, name='test')[1]}"})


def test_five_failures_lock_a_name_wherever_they_come_from(person, redis):
    for number in range(5):
        assert signs_in()
        signs_in("ADMINISTRATOR", "wrong", REMOTE_ADDR=f"192.0.2.{number}", HTTP_HOST=f"localhost:{number + 1}")
    assert not signs_in()


def test_a_client_behind_a_proxy_is_limited_by_its_own_address(person, settings):
    settings.LEASTWISE_TRUSTED_PROXIES = 1
    for number in range(10):
        signs_in(f"guess{number}", HTTP_X_FORWARDED_FOR=f"203.0.113.{number}, 192.0.2.1")
    assert not signs_in(HTTP_X_FORWARDED_FOR="192.0.2.1")
    assert signs_in(HTTP_X_FORWARDED_FOR="192.0.2.2")


@pytest.mark.parametrize(
    ("proxies", "header", "address"),
    [
        (0, "192.0.2.1", "127.0.0.1"),
        (1, "192.0.2.1:4711", "192.0.2.1"),
        (2, "203.0.113.9, [2001:db8::1]:4711, 10.0.0.1", "2001:db8::1"),
        (2, "192.0.2.1", "127.0.0.1"),
        (1, "unknown", "127.0.0.1"),
    ],
)
def test_evidence_names_the_clients_address(person, settings, proxies, header, address):
    settings.LEASTWISE_TRUSTED_PROXIES = proxies
    signs_in(HTTP_X_FORWARDED_FOR=header)
    assert Event.objects.get(reason="SignedIn").message.endswith(f" from {address}.")


def test_the_admin_takes_no_password(client, person, auditor):
    guess = {"username": person.username, "password": PASSWORD}
    client.post("/admin/login/", guess)
    assert get_user(client).is_anonymous
    auditor.is_staff = auditor.is_superuser = True
    auditor.save()
    client.force_login(auditor)
    client.post("/admin/login/", guess)
    assert get_user(client) == auditor


def test_each_token_has_its_own_rate(person, settings, redis, clock):
    settings.LEASTWISE_API_CALLS_PER_SECOND = 2
    first, second = bearer(person), bearer(person)
    answers = [first.post("/api/v1/teams/", {"name": name}, "application/json") for name in "abc"]
    assert [answer.status_code for answer in answers] == [201, 201, 429]
    assert (answers[2].json()["code"], answers[2]["Retry-After"]) == ("too_many_requests", "1")
    assert second.get("/api/v1/teams/c/").status_code == 404
    clock.now += 1
    assert first.get("/api/v1/me/").status_code == 200


def test_pages_work_and_cache_whatever_redis_does(client, person, redis):
    client.force_login(person)
    assert client.get("/").status_code == 200
    assert [cache.get_or_set("answer", value) for value in (1, 2)] == [1, 1]


def test_the_command_line_waits_as_it_is_told_but_not_for_ever(person, live_server, settings, clock, monkeypatch):
    settings.LEASTWISE_API_CALLS_PER_SECOND = 1
    api = remote.Client(Login(live_server.url, create_token(person, name="test")[1]))
    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=lambda wait: setattr(clock, "now", clock.now + wait)))
    assert [api.call("POST", "teams/", {"name": name})["name"] for name in "ab"] == ["a", "b"]
    assert 1001 <= clock.now < 1002

    monkeypatch.setattr(remote, "PATIENCE_SECONDS", 2)
    monkeypatch.setattr(remote, "time", SimpleNamespace(sleep=lambda wait: None))
    with pytest.raises(Refused, match="1 requests a second"):
        api.call("GET", "me/")


def test_strangers_leave_no_sessions_behind(db):
    for key, hours in (("expired", -1), ("current", 1)):
        Session.objects.create(pk=key, expire_date=timezone.now() + timedelta(hours=hours))
    expire_history()
    assert Session.objects.get().pk == "current"
