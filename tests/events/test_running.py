"""Deliveries by the real watcher and workers."""

import json

from tests.support import until
from tests.support.product import running


def heard(receiver):
    events = {event["id"]: event["data"] for event in (json.loads(body) for _, body in receiver.requests)}
    return [(data["reason"], data["name"]) for data in events.values()]


def test_a_hanging_sink_delays_no_other_and_a_restart_repeats_no_event(tmp_path, kube, new_receiver):
    hanging, live = new_receiver(), new_receiver()
    hanging.answering.clear()
    with running(tmp_path / "data") as product:
        for name, receiver in (("hanging", hanging), ("live", live)):
            assert product.api("POST", "sinks/", {"name": name, "url": receiver.url})[0] == 201
        until(lambda: hanging.requests, "a request to hang", 60)
        assert product.api("POST", "clusters/", {"name": "far", "kubeconfig": kube.kubeconfig()})[0] == 201
        until(lambda: live.requests, "the live sink to be served")
        log = product.api("GET", "sinks/hanging/deliveries/")[1]["results"]
        assert [delivery["state"] for delivery in log] == ["Pending", "Pending"]
        hanging.answering.set()
        until(lambda: ("Created", "far") in heard(hanging), "the other to catch up")

    with running(tmp_path / "data") as product:
        assert product.api("POST", "sinks/live/test/")[0] == 202
        until(lambda: ("Tested", "live") in heard(live), "the test event", 60)
    assert heard(live) == [("Created", "far"), ("Tested", "live")]
