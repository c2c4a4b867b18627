"""Faults that a real API server cannot be made to show at will."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue

import pytest

from extensions.kube.discovery import Locator
from extensions.kube.endpoint import Endpoint
from extensions.models import Cluster
from extensions.rbac.objects import Account
from extensions.watcher import watch
from extensions.watcher.plan import make_plan
from extensions.watcher.polls import Poller
from extensions.watcher.targets import Demands, WatchedScope, WatchTarget
from tests.support import until

TARGET = WatchTarget(
    Account("team", "installer"), WatchedScope("", "ConfigMap", "team"), Locator("v1", "configmaps", "team")
)


class Handler(BaseHTTPRequestHandler):
    """The first list holds one object and later ones none. The first watch follows the script, and others hang."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        server = self.server
        if "/unanswered" in self.path:
            self.close_connection = True
            return
        server.paths.append(self.path)
        self.send_response(server.status)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        if "watch=true" not in self.path:
            items = [{"metadata": {"name": "settings", "resourceVersion": "7"}}] if len(server.paths) == 1 else []
            self.answer(json.dumps({"metadata": {"resourceVersion": "10"}, "items": items}))
        elif server.script:
            self.answer(server.script.pop())
        else:
            server.closing.wait()

    def answer(self, line):
        self.wfile.write(f"{len(line) + 1:x}\r\n{line}\n\r\n0\r\n\r\n".encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.script, server.status, server.closing = [], [], 200, threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.fixture
def sightings():
    return SimpleQueue()


@pytest.fixture
def link(server, sightings):
    cluster = Cluster(name="faulty")
    cluster.set_endpoint(Endpoint(f"http://127.0.0.1:{server.server_port}"))
    return watch.Link(cluster, sightings.put)


@pytest.fixture
def subject(link):
    subject = watch.Watch(link, TARGET)
    yield subject
    subject.stop()


def assert_deletion_is_noticed(sightings):
    assert not sightings.get(timeout=20).contradicts("settings", "7")
    assert sightings.get(timeout=20).contradicts("settings", "7")


@pytest.mark.parametrize(
    "line",
    [
        *(json.dumps({"type": "ERROR", "object": {"kind": "Status", "code": code}}) for code in (410, 500, 504)),
        "<html>",
        "[]",
    ],
)
def test_an_error_in_the_stream_leads_to_a_list_that_shows_a_deletion_in_the_gap(server, subject, sightings, line):
    """kubernetes-client/python#2223"""
    server.script.append(line)
    subject.start()
    assert_deletion_is_noticed(sightings)


def test_a_watch_that_goes_silent_is_replaced(subject, sightings, monkeypatch):
    """kopf#1267"""
    monkeypatch.setattr(watch, "SILENCE_SECONDS", 0.3)
    subject.start()
    assert_deletion_is_noticed(sightings)


def test_a_watch_that_the_server_ends_resumes_from_its_bookmark(server, subject):
    server.script.append(json.dumps({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "42"}}}))
    subject.start()
    until(lambda: len(server.paths) == 3, "the second watch")
    assert "resourceVersion=10&allowWatchBookmarks=true" in server.paths[1]
    assert "resourceVersion=42&" in server.paths[2]


def test_a_watch_that_stays_down_counts_as_polling_until_it_is_back(server, subject):
    def way():
        return make_plan({1: {TARGET: [TARGET.named("settings")]}}, {TARGET: subject}, budget=1).ways[1][TARGET.scope]

    server.status = 503
    subject.start()
    until(lambda: "503" in subject.trouble, "the failure")
    subject.tend(time.monotonic() + watch.PATIENCE_SECONDS)
    assert way().method == "poll"
    assert "HTTP 503" in way().why
    server.status = 200
    until(lambda: way().method == "watch", "the watch")


def test_a_kind_that_gets_no_answer_costs_no_other_its_poll(link, sightings):
    unanswered = TARGET._replace(locator=Locator("v1", "unanswered", "team"))
    demands = Demands(0)
    demands.by_extension = {1: {kind: [kind.named("settings"), kind.named("gone")] for kind in (unanswered, TARGET)}}
    demands.poll_seconds = {1: 60}
    poller = Poller(link, demands)
    poller.follow([1], now=0)
    poller.tend(now=60)
    assert sightings.get(timeout=20)[1:3] == (TARGET, {"settings": "7", "gone": None})


@pytest.mark.parametrize(("extensions", "seconds"), [(600, 60), (3000, 300)])
def test_polls_keep_to_their_rate_however_many_there_are(extensions, seconds):
    demands = Demands(0)
    demands.by_extension = {pk: {TARGET: [TARGET.named("a"), TARGET.named("b")]} for pk in range(extensions)}
    demands.poll_seconds = dict.fromkeys(demands.by_extension, 60)
    poller = Poller(watch.Link(Cluster(), print), demands)
    poller.follow(demands.by_extension, now=0)
    assert set(map(round, poller.intervals.values())) == {seconds}
