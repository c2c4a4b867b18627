"""A watch on which nothing happens, against the real API server."""

from queue import SimpleQueue

from extensions.kube.discovery import Locator
from extensions.watcher import watch
from extensions.watcher.targets import WatchedScope, WatchTarget
from tests.support import until
from tests.watcher.support import delete_settings, install


def test_a_quiet_watch_is_no_fault_and_misses_nothing(operator, monkeypatch):
    monkeypatch.setattr(watch, "SILENCE_SECONDS", 2.4)
    monkeypatch.setattr(watch, "_jittered", lambda seconds, **_: seconds / 2)
    install(operator)
    scope, locator = WatchedScope("", "ConfigMap", operator.namespace), Locator("v1", "configmaps", operator.namespace)
    sightings = SimpleQueue()
    subject = watch.Watch(
        watch.Link(operator.cluster, sightings.put), WatchTarget(operator.account.account, scope, locator)
    )

    def calls(verb):
        lines = [line for line in operator.requests() if line["verb"] == verb]
        return {line["auditID"] for line in lines if line["objectRef"]["resource"] == "configmaps"}

    earlier = calls("list")
    subject.start()
    try:
        until(lambda: len(calls("watch")) >= 3, "the watch after the one that the server ended")
        assert len(calls("list") - earlier) == 1
        assert sightings.get_nowait().is_whole_kind
        delete_settings(operator)
        assert sightings.get(timeout=20).versions == {operator.name: None}
    finally:
        subject.stop()
