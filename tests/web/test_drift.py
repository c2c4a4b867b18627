import pytest
from pytest_django.asserts import assertContains, assertNotContains, assertRedirects

from extensions.actions.pausing import freeze
from extensions.models import Freeze
from extensions.planning.grants import revoke_command


def test_lasting_drift_is_shown_as_a_diff_and_its_button_repairs_it(signed_in, operator, owner, auditor):
    operator.install(drift={"repair": False})
    url = f"/clusters/lab/extensions/{operator.name}/"
    operator.kube.patch("v1", "ConfigMap", "settings", operator.namespace, {"data": {"level": "<b>"}}, "by-hand")
    operator.reach("Drifted")
    response = signed_in(owner).get(url + "drift/")
    for words in ("/data/level", "&lt;b&gt;", "by-hand", "Lasting", "only reported", url + "repair/"):
        assertContains(response, words)
    assertNotContains(signed_in(auditor).get(url + "drift/"), url + "repair/")
    assert signed_in(auditor).post(url + "repair/").status_code == 403

    assertRedirects(signed_in(owner).post(url + "repair/"), url + "drift/")
    operator.reach("Ready")
    response = signed_in(owner).get(url + "drift/")
    assertContains(response, "Repaired")
    assertNotContains(response, url + "repair/")


def test_the_drift_tab_says_how_kinds_are_observed(signed_in, waiting, owner):
    client = signed_in(owner)
    for detect, words in {"off": "does not look", "poll": "polled every 30 seconds", "watch": "No watch"}.items():
        waiting.change(drift={"detect": detect, "poll_seconds": 30})
        assertContains(client.get(waiting.url + "drift/"), words)
    waiting.extension.observations.create(kind="Service", method="poll", why="The budget is spent.")
    assertContains(client.get(waiting.url + "drift/"), "The budget is spent.")


def test_an_extension_is_paused_and_resumed_by_its_team_only(signed_in, waiting, owner, auditor):
    for action, paused_by in (("pause/", "owner"), ("resume/", "")):
        assert signed_in(auditor).post(waiting.url + action).status_code == 403
        assertContains(signed_in(owner).get(waiting.url), waiting.url + action)
        signed_in(owner).post(waiting.url + action)
        assert waiting.extension.paused_by == paused_by


def test_the_revoke_command_is_shown_with_the_grant_and_before_an_uninstall(signed_in, waiting, owner):
    for path in ("permissions/", "uninstall/"):
        assertContains(signed_in(owner).get(waiting.url + path), revoke_command(waiting.extension))


@pytest.mark.parametrize(
    ("origin", "url"), [("/clusters/lab/", "/clusters/lab/freeze/"), ("/clusters/", "/freeze/")], ids=("one", "all")
)
def test_an_administrator_freezes_and_lifts(signed_in, operator, administrator, owner, origin, url):
    assert signed_in(owner).post(url).status_code == 403
    assertContains(signed_in(administrator).get(origin), f'"{url}"')
    assertRedirects(signed_in(administrator).post(url, {"note": "Stocktaking"}), origin)
    assertContains(signed_in(administrator).post(url), "frozen already")
    lift = f"/freezes/{Freeze.objects.get().pk}/lift/"
    assertContains(signed_in(owner).get("/tokens/"), "Stocktaking")
    assertNotContains(signed_in(owner).get(origin), lift)
    assert signed_in(owner).post(lift).status_code == 403
    assertContains(signed_in(administrator).get(origin), lift)
    signed_in(administrator).post(lift)
    assertNotContains(signed_in(owner).get("/tokens/"), "Stocktaking")


def test_a_freeze_is_hidden_from_those_it_does_not_concern(client, signed_in, administrator, cluster, outsider):
    freeze(administrator, cluster, note="Stocktaking")
    freeze(administrator, None, note="Holidays")
    assertNotContains(client.get("/accounts/login/"), "frozen")
    response = signed_in(outsider).get("/")
    assertContains(response, "Holidays")
    assertNotContains(response, "Stocktaking")


def test_only_an_administrator_changes_the_settings_of_a_cluster(signed_in, operator, administrator, owner):
    typed = {"event_placement": "off", "watch_budget": 77}
    assert signed_in(owner).post("/clusters/lab/settings/", typed).status_code == 403
    response = signed_in(administrator).post("/clusters/lab/settings/", typed, follow=True)
    assertContains(response, "<dd>Nowhere</dd>")
    assertContains(response, "<dd>77</dd>")
