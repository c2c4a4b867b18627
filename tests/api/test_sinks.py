"""No worker runs here, so nothing is sent."""

import pytest

from extensions.models import Event, Sink

NEW = {"name": "chat", "url": "https://127.0.0.1:1/private-path", "team": "platform"}


@pytest.fixture
def sink(teammate_api):
    return teammate_api.call(201, "POST", "sinks/", NEW)


def test_a_team_manages_its_sink_and_never_sees_its_address_again(sink, teammate_api, admin_api):
    changed = teammate_api.call(200, "PATCH", "sinks/chat/", {"types": ["Warning"]})
    assert (changed["types"], changed["host"]) == (["Warning"], "127.0.0.1:1")
    assert Sink.objects.get().address() == (NEW["url"], sink["secret"])
    delivery = teammate_api.call(202, "POST", "sinks/chat/test/")
    assert (delivery["state"], delivery["event"]["reason"]) == ("Pending", "Tested")
    assert teammate_api.rows("sinks/chat/deliveries/")[0] == delivery
    shown = str([admin_api.get(path) for path in ("sinks/", "sinks/chat/", "sinks/chat/deliveries/", "events/")])
    assert sink["secret"] not in shown
    assert "private-path" not in shown
    teammate_api.call(204, "DELETE", "sinks/chat/")
    assert not Sink.objects.exists()


def test_a_secret_that_was_given_is_not_sent_back(sink, teammate_api):
    assert teammate_api.call(201, "POST", "sinks/", NEW | {"name": "twin", "secret": sink["secret"]})["secret"] is None


def test_nobody_else_changes_a_sink_or_adds_one_for_the_team(sink, outsider_api, api_of, auditor):
    for api, status in ((outsider_api, 404), (api_of(auditor), 403)):
        for method, path in (("PATCH", ""), ("POST", "test/"), ("DELETE", "")):
            api.call(status, method, f"sinks/chat/{path}", {})
        for team in ("platform", None):
            api.call(403, "POST", "sinks/", NEW | {"name": "other", "team": team})


def test_a_mistake_in_a_sink_names_its_field(teammate_api):
    for mistake in ({"url": "words"}, {"secret": "!"}, {"types": ["Bad"]}, {"kinds": "Extension"}, {"name": "A B"}):
        assert teammate_api.call(400, "POST", "sinks/", NEW | mistake)["fields"].keys() == mistake.keys()


def test_an_event_has_its_count(admin_api):
    Event.objects.create(reason="Repeated", count=3)
    assert admin_api.rows("events/?reason=Repeated")[0]["count"] == 3


def test_a_cluster_shows_a_failed_event_write_to_those_it_concerns(lab, cluster, admin_api, teammate_api):
    cluster.event_problems.create(namespace="other", username=cluster.identity, message="No.", lacks_permission=True)
    for shown in (admin_api.get("clusters/lab/"), admin_api.call(200, "PATCH", "clusters/lab/", {})):
        (problem,) = shown["event_problems"]
        assert [manifest["kind"] for manifest in problem["mending_manifests"]] == ["Role", "RoleBinding"]
    assert teammate_api.get("clusters/lab/")["event_problems"] == []
