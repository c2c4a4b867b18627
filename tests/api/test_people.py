from django.contrib.auth.models import User

from extensions.models import Event
from tests.api.support import stored

PASSWORD = "a long enough password"


def test_a_user_is_added_and_changed_and_their_password_never_comes_out(admin_api, team):
    new = {"username": "reader", "password": PASSWORD, "teams": ["platform"], "auditor": True}
    created = admin_api.call(201, "POST", "users/", new)
    assert (created["teams"], created["auditor"], "password" in created) == (["platform"], True, False)
    assert User.objects.get(username="reader").check_password(PASSWORD)

    assert admin_api.call(200, "PATCH", "users/reader/", {"password": f"{PASSWORD}!"}) == created
    assert User.objects.get(username="reader").check_password(f"{PASSWORD}!")
    assert "password" in Event.objects.first().changes
    assert PASSWORD not in str(stored())
    admin_api.call(204, "DELETE", "users/reader/")
    admin_api.call(409, "DELETE", "users/administrator/")


def test_a_refused_change_of_a_user_leaves_nothing_behind(admin_api, teammate):
    admin_api.call(400, "POST", "users/", {"username": "new", "email": "no address"})
    admin_api.call(404, "GET", "users/new/")
    refusal = admin_api.call(400, "PATCH", "users/teammate/", {"teams": [], "password": "short"})
    assert "password" in refusal["fields"]
    assert admin_api.get("users/teammate/")["teams"] == ["platform"]


def test_a_member_sees_only_themselves_and_their_teams(teammate_api, owner, outsider):
    assert teammate_api.rows("users/") == [teammate_api.get("me/")]
    (team,) = teammate_api.rows("teams/")
    assert (team["name"], sorted(team["members"])) == ("platform", ["owner", "teammate"])


def test_a_team_is_reached_by_any_name(admin_api):
    admin_api.call(201, "POST", "teams/", {"name": "ops/eu west"})
    changed = admin_api.call(200, "PATCH", "teams/ops/eu%20west/", {"name": "ops", "auditor": True})
    assert changed == {"name": "ops", "auditor": True, "members": []}
    admin_api.call(204, "DELETE", "teams/ops/")
