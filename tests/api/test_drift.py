from extensions.models import Freeze
from tests.api.support import EXTENSION


def test_reported_drift_is_listed_newest_first_and_repaired_on_request(operator, teammate_api):
    operator.install(drift={"repair": False})
    path = f"clusters/lab/extensions/{operator.name}/"
    operator.kube.patch("v1", "ConfigMap", "settings", operator.namespace, {"data": {"level": "loud"}}, "by-hand")
    operator.reach("Drifted")
    operator.kube.delete("apps/v1", "Deployment", "widgets-operator", operator.namespace)
    operator.run_pass()
    deletion, edit = teammate_api.rows(path + "drift/")
    assert (deletion["kind"], deletion["deleted"], deletion["ended_at"]) == ("Deployment", True, None)
    assert (edit["managers"], edit["changes"][0]["to"]) == (["by-hand"], '"loud"')

    teammate_api.call(202, "POST", path + "repair/")
    operator.reach("Ready")
    assert [drift["repaired"] for drift in teammate_api.rows(path + "drift/")] == [True, True]


def test_the_status_says_who_paused_an_extension(declared, teammate_api):
    assert teammate_api.call(200, "POST", EXTENSION + "pause/")["status"]["paused_by"] == "teammate"
    assert teammate_api.call(200, "POST", EXTENSION + "resume/")["status"]["paused_by"] == ""


def test_a_freeze_is_seen_by_those_it_concerns_and_lifted_by_an_administrator(
    lab, admin_api, teammate_api, outsider_api
):
    one = admin_api.call(201, "POST", "freezes/", {"cluster": "lab", "note": "Stocktaking"})
    every = admin_api.call(201, "POST", "freezes/", {})
    assert (one["cluster"], one["note"], every["cluster"]) == ("lab", "Stocktaking", None)
    admin_api.call(409, "POST", "freezes/", {"cluster": "lab"})
    assert teammate_api.rows("freezes/") == [every, one]
    assert outsider_api.rows("freezes/") == [every]
    for frozen in (one, every):
        teammate_api.call(403, "DELETE", f"freezes/{frozen['id']}/")
        admin_api.call(204, "DELETE", f"freezes/{frozen['id']}/")
    assert not Freeze.objects.exists()


def test_a_mistaken_freeze_freezes_nothing(cluster, admin_api, outsider_api):
    for body in ({"cluster": "lob"}, {"cluster": ""}, {"clusters": "lab"}, {"note": "long" * 200}):
        assert admin_api.call(400, "POST", "freezes/", body)["fields"].keys() == body.keys()
    outsider_api.call(400, "POST", "freezes/", {"cluster": "lab"})
    assert not Freeze.objects.exists()


def test_the_settings_of_a_cluster_are_checked_and_saved(cluster, admin_api):
    settings = {"event_placement": "controller", "watch_budget": 20}
    assert admin_api.call(200, "PATCH", "clusters/lab/", settings).items() >= settings.items()
    for body in ({"event_placement": "elsewhere"}, {"watch_budget": -1}, {"watch_budget": 2**40}):
        assert admin_api.call(400, "PATCH", "clusters/lab/", body)["fields"].keys() == body.keys()
