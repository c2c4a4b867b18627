"""Namespaces and service accounts."""

import pytest

from extensions.models import Cluster, ServiceAccount, Survey
from tests.api.support import ACCOUNT, stored
from tests.support.bundles import rule

NAMESPACES = "clusters/lab/namespaces/"
ACCOUNTS = "clusters/lab/service-accounts/"


def test_an_account_is_changed_field_by_field_and_each_change_names_its_actor(lab, admin_api):
    changed = admin_api.call(200, "PATCH", ACCOUNT, {"namespaces": ["widgets"]})
    assert (changed["teams"], changed["namespaces"]) == (["platform"], ["widgets"])
    assert "service account widgets/installer" in admin_api.call(409, "DELETE", f"{NAMESPACES}widgets/")["message"]
    admin_api.call(204, "DELETE", ACCOUNT)
    admin_api.call(204, "DELETE", f"{NAMESPACES}widgets/")

    events = admin_api.rows("events/?kind=ServiceAccount&actor=administrator")
    assert [event["reason"] for event in events] == ["Deleted", "Updated", "Created"]
    assert events[1]["changes"] == {"namespaces": {"from": [], "to": ["widgets"]}}
    assert admin_api.rows(ACCOUNTS) == admin_api.rows(NAMESPACES) == []


def test_names_belong_to_their_cluster(lab, admin_api, kube):
    Cluster.objects.update(server="https://127.0.0.1:1")  # one server cannot be registered twice
    admin_api.call(201, "POST", "clusters/", {"name": "other", "kubeconfig": kube.kubeconfig()})
    assert admin_api.rows("clusters/other/service-accounts/") == []
    admin_api.call(404, "GET", "clusters/other/namespaces/widgets/")
    admin_api.call(201, "POST", "clusters/other/namespaces/", {"name": "widgets"})
    assert admin_api.call(200, "PATCH", ACCOUNT, {"namespaces": ["widgets"]})["namespaces"] == ["widgets"]


def test_a_replacement_can_be_accepted_only_once_it_was_seen(lab, admin_api):
    admin_api.call(409, "POST", f"{ACCOUNT}accept/")
    ServiceAccount.objects.update(uid="old", replacement_uid="new")
    accepted = admin_api.call(200, "POST", f"{ACCOUNT}accept/")
    assert (accepted["uid"], accepted["replacement_uid"]) == ("new", "")


def test_what_is_registered_already_or_in_use_is_a_conflict(declared, admin_api):
    before = stored()
    admin_api.call(409, "POST", NAMESPACES, {"name": "widgets"})
    admin_api.call(409, "POST", ACCOUNTS, {"namespace": "widgets", "name": "installer"})
    for path in ("clusters/lab/", f"{NAMESPACES}widgets/", ACCOUNT, f"bundles/{declared['source']['bundle']}/"):
        assert "extension widgets" in admin_api.call(409, "DELETE", path)["message"]
    assert stored() == before


@pytest.mark.parametrize(
    ("path", "body", "field", "cause"),
    [
        (NAMESPACES, {}, "name", "required"),
        (NAMESPACES, {"name": "Team_A"}, "name", "'Team_A' is not a valid name"),
        (NAMESPACES, {"name": "a", "nmae": "a"}, "nmae", "Unknown field"),
        (ACCOUNTS, {"namespace": "a.b", "name": "a"}, "namespace", "not a valid name"),
        (ACCOUNTS, {"namespace": "a", "name": "a", "teams": ["nobody"]}, "teams", "No team is named nobody"),
        (ACCOUNTS, {"namespace": "a", "name": "a", "teams": [{}]}, "teams", "Not a valid string"),
        (ACCOUNTS, {"namespace": "a", "name": "a", "teams": [None]}, "teams", "null"),
        (ACCOUNTS, {"namespace": "a", "name": "a", "namespaces": ["a"]}, "namespaces", "Register it first"),
        (ACCOUNTS, {"namespace": "a", "name": "a", "approval_floor": "often"}, "approval_floor", "valid choice"),
        (ACCOUNTS, {"namespace": "a", "name": "a", "packages": "a"}, "packages", "Expected a list"),
        (ACCOUNTS, {"namespace": "a", "name": "a", "packages": ["a" * 254]}, "packages", "253"),
        (ACCOUNTS, {"namespace": "leastwise", "name": "leastwise"}, "name", "own identity"),
    ],
)
def test_a_bad_registration_names_the_field_and_stores_nothing(lab, admin_api, path, body, field, cause):
    before = stored()
    assert cause in admin_api.call(400, "POST", path, body)["fields"][field][0]
    assert stored() == before


def test_an_account_takes_its_bounds_and_approval_settings(lab, admin_api):
    settings = {
        "cluster_wide": False,
        "packages": ["widgets"],
        "approvers": ["platform"],
        "approval_floor": "always",
        "requires_second_person": True,
        "trusts_teams": True,
    }
    admin_api.call(201, "POST", ACCOUNTS, {"namespace": "widgets", "name": "other", **settings})
    admin_api.call(200, "PATCH", ACCOUNT, settings)
    admin_api.call(200, "PATCH", ACCOUNT, {"teams": []})
    assert [account.items() >= settings.items() for account in admin_api.rows(ACCOUNTS)] == [True, True]


def test_surveys_are_those_of_one_account_newest_first(lab, admin_api, teammate_api, outsider_api):
    admin_api.call(201, "POST", ACCOUNTS, {"namespace": "widgets", "name": "other"})
    for name, resource in (("installer", "pods"), ("other", "nodes"), ("installer", "secrets")):
        Survey.objects.create(account=ServiceAccount.objects.get(name=name), spare=[rule(resource)])
    assert [row["spare"] for row in teammate_api.rows(f"{ACCOUNT}surveys/")] == [[rule("secrets")], [rule("pods")]]
    teammate_api.call(404, "GET", f"{ACCOUNTS}widgets/other/surveys/")
    outsider_api.call(404, "GET", f"{ACCOUNT}surveys/")
