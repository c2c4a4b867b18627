from datetime import UTC, datetime

import pytest
import yaml

from extensions.manifests.contents import MASK
from extensions.models import Extension
from tests.api.support import EXTENSION, plan, stored

CONFIG = {"deploymentConfig": {"env": [{"name": "PASSWORD", "value": "swordfish"}]}}


def test_a_new_extension_has_its_defaults_and_a_status(declared, declaration):
    assert declared.items() >= (declaration | {"name": "widgets", "cluster": "lab", "uninstall": "keep-data"}).items()
    assert declared["status"] == {
        "state": "Pending",
        "reason": "Queued",
        "message": "",
        "next_step": "Wait for a worker to take it up.",
        "failure": "",
        "installed_version": None,
        "catalog": "",
        "image": "",
        "resolution": {},
        "pinned_revision": None,
        "paused_by": "",
        "lock": {"state": "Unlocked", "message": "", "since": None},
        "verified": None,
        "secret_keys": {"secret_values": [], "secret_config": []},
        "observed_generation": 0,
        "reconciled_at": None,
        "conditions": [],
    }


def test_putting_the_same_again_or_what_get_gave_changes_nothing(declared, declaration, teammate_api):
    before = stored()
    assert teammate_api.call(200, "PUT", EXTENSION, declaration) == declared
    assert teammate_api.call(200, "PUT", EXTENSION, teammate_api.get(EXTENSION) | {"generation": 9}) == declared
    assert stored() == before


def test_patch_merges_and_put_replaces(declared, declaration, teammate_api):
    teammate_api.call(200, "PATCH", EXTENSION, {"config": CONFIG, "uninstall": "orphan"})
    selector = {"nodeSelector": {"disk": "fast"}}
    patch = {"config": {"deploymentConfig": selector}, "uninstall": None}
    patched = teammate_api.call(200, "PATCH", EXTENSION, patch, content_type="application/merge-patch+json")
    assert patched["config"] == {"deploymentConfig": CONFIG["deploymentConfig"] | selector}
    assert patched["uninstall"] == "keep-data"
    assert teammate_api.call(200, "PUT", EXTENSION, declaration) == declared | {"generation": 4}


@pytest.mark.parametrize(("method", "status"), [("PUT", 200), ("PATCH", 200), ("DELETE", 202)])
def test_if_match_stops_a_write_over_a_change_that_was_not_read(declared, teammate_api, method, status):
    old = teammate_api.send("GET", EXTENSION)["ETag"]
    new = teammate_api.send("PATCH", EXTENSION, {"uninstall": "orphan"})["ETag"]
    assert (old, new) == ('"1"', '"2"')
    for stale in (old, '"0"', "nonsense"):
        teammate_api.call(412, method, EXTENSION, declared, if_match=stale)
    assert teammate_api.call(status, method, EXTENSION, declared, if_match=f"{old}, W/{new}")["generation"] == 3


def test_if_match_never_creates(declaration, teammate_api):
    teammate_api.call(412, "PUT", EXTENSION, declaration, if_match="*")
    assert not Extension.objects.exists()


def test_each_change_is_an_event_with_its_actor_and_without_the_config(declared, admin_api):
    admin_api.call(200, "PATCH", EXTENSION, {"config": CONFIG})
    admin_api.call(202, "DELETE", EXTENSION)
    events = admin_api.rows("events/?cluster=lab&extension=widgets")
    expected = [("UninstallRequested", "administrator"), ("Updated", "administrator"), ("Created", "teammate")]
    assert [(event["reason"], event["actor"]) for event in events] == expected
    assert "swordfish" not in str(events)


def test_delete_takes_a_policy_and_refuses_a_misspelt_one(declared, teammate_api):
    teammate_api.call(400, "DELETE", f"{EXTENSION}?policy=orphans")
    teammate_api.call(400, "DELETE", f"{EXTENSION}?polcy=orphan")
    assert teammate_api.get(EXTENSION) == declared
    deleted = teammate_api.call(202, "DELETE", f"{EXTENSION}?policy=orphan")
    assert (deleted["uninstall"], deleted["status"]["state"]) == ("orphan", "Uninstalling")
    teammate_api.call(409, "PATCH", EXTENSION, {"config": CONFIG})


def test_reconcile_makes_it_due_and_the_time_of_a_pass_has_microseconds(declared, teammate_api):
    Extension.objects.update(due_at=None, reconciled_at=datetime(2026, 1, 2, tzinfo=UTC))
    answer = teammate_api.call(202, "POST", f"{EXTENSION}reconcile/")
    assert answer["status"]["reconciled_at"] == "2026-01-02T00:00:00.000000Z"
    assert Extension.objects.get().due_at


@pytest.mark.parametrize("part", ["grant/", "manifests/"])
def test_manifests_wait_for_a_revision_and_are_yaml_unless_json_is_asked_for(declared, teammate_api, part):
    teammate_api.call(409, "GET", EXTENSION + part, accept="*/*")
    plan()
    response, listed = teammate_api.send("GET", EXTENSION + part, accept="*/*"), teammate_api.get(EXTENSION + part)
    assert response["Content-Type"] == "application/yaml; charset=utf-8"
    assert listed == {"apiVersion": "v1", "kind": "List", "items": list(yaml.safe_load_all(response.content))}


def test_the_grant_can_be_cut_down_to_rbac(declared, teammate_api):
    plan()
    whole, rbac = (teammate_api.get(f"{EXTENSION}grant/{query}")["items"] for query in ("", "?rbac_only=true"))
    assert {item["kind"] for item in whole if item not in rbac} == {"Namespace", "ServiceAccount"}
    teammate_api.call(400, "GET", f"{EXTENSION}grant/?rbac_only=perhaps")


def test_revisions_come_newest_first_and_their_secrets_are_masked(declared, teammate_api):
    plan()
    teammate_api.call(200, "PATCH", EXTENSION, {"config": CONFIG})
    plan()
    assert [revision["number"] for revision in teammate_api.rows(f"{EXTENSION}revisions/")] == [2, 1]
    first, target = (teammate_api.get(f"{EXTENSION}{part}manifests/")["items"] for part in ("revisions/1/", ""))
    assert ("PASSWORD" in str(first), "PASSWORD" in str(target)) == (False, True)
    for items in (first, target):
        assert [item["stringData"] for item in items if item["kind"] == "Secret"] == [{"password": MASK}]
    teammate_api.call(404, "GET", f"{EXTENSION}revisions/{'9' * 30}/")


@pytest.mark.parametrize(
    ("change", "field", "cause"),
    [
        ({"namespace": "elsewhere", "service_account": "widgets/installer"}, "namespace", "Not a target namespace"),
        ({"service_account": "unknown"}, "service_account", "widgets/unknown is not registered"),
        ({"source": {"bundle": "sha256:0"}}, "source", "Upload it first"),
        ({"source": []}, "source", "type object"),
        ({"watch_namespace": []}, "watch_namespace", "Did you mean watch_namespaces?"),
        ({"config": {"deploymentConfig": {"env": 1}}}, "config", "config.deploymentConfig.env must be a list"),
    ],
)
def test_a_bad_declaration_names_the_field_and_stores_nothing(declaration, teammate_api, change, field, cause):
    before = stored()
    assert cause in teammate_api.call(400, "PUT", EXTENSION, declaration | change)["fields"][field][0]
    assert stored() == before


def test_an_invalid_name_is_refused(declaration, teammate_api):
    error = teammate_api.call(400, "PUT", "clusters/lab/extensions/My Widgets/", declaration)
    assert "'My Widgets' is not a valid name" in error["fields"]["name"][0]
    assert not Extension.objects.exists()


def test_an_installed_extension_shows_its_objects_and_its_history_outlives_it(operator, teammate_api):
    path, history = f"clusters/lab/extensions/{operator.name}/", f"?cluster=lab&extension={operator.name}"
    operator.install()
    status = teammate_api.get(path)["status"]
    assert (status["state"], status["installed_version"]) == ("Ready", "1.0.0")
    objects, manifests = teammate_api.rows(f"{path}objects/"), teammate_api.get(f"{path}manifests/")["items"]
    expected = {(item["kind"], item["metadata"]["name"], "Healthy") for item in manifests}
    assert {(item["kind"], item["name"], item["health"]) for item in objects} == expected

    teammate_api.call(202, "DELETE", path)
    operator.await_removal()
    teammate_api.call(404, "GET", path)
    assert [event["actor"] for event in teammate_api.rows(f"events/{history}&reason=Deleted")] == ["teammate"]
    audits = teammate_api.rows(f"audits/{history}")
    assert (bool(audits[-1]["missing"]), audits[0]["missing"]) == (True, [])
