"""A cluster's labels, through each front end."""

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from extensions.actions.clusters import register_cluster
from extensions.models import Cluster, Event
from tests.api.support import Api
from tests.gitops.support import document, text
from tests.support.forms import form_data


@pytest.fixture
def api(administrator):
    register_cluster(administrator, name="east", credential_later=True, labels={"tier": "main", "region": "east"})
    register_cluster(administrator, name="west", credential_later=True, labels={"tier": "canary"})
    return Api.of(administrator)


def labels_of(name):
    return Cluster.objects.get(name=name).labels


def test_a_cluster_is_registered_with_labels(api, kube):
    body = {"name": "lab", "kubeconfig": kube.kubeconfig()}
    assert list(api.call(400, "POST", "clusters/", body | {"labels": {"a b": "c"}})["fields"]) == ["labels"]
    assert api.call(201, "POST", "clusters/", body | {"labels": {"tier": ""}})["labels"] == {"tier": ""}


def test_a_patch_merges_labels_and_is_an_event(api):
    changed = api.call(200, "PATCH", "clusters/east/", {"labels": {"region": None, "pci": "true", "absent": None}})
    assert changed["labels"] == {"tier": "main", "pci": "true"}
    before = {"tier": "main", "region": "east"}
    assert Event.objects.get(reason="Updated").changes == {"labels": {"from": before, "to": changed["labels"]}}
    assert api.call(200, "PATCH", "clusters/east/", {"watch_budget": 1})["labels"] == changed["labels"]
    assert api.call(200, "PATCH", "clusters/east/", {"labels": None})["labels"] == {}


@pytest.mark.parametrize("labels", [{"a b": "c"}, {"a\0": "c"}, {"a": " c"}, {"a": {"b": "c"}}, {"a": True}, ["a"]])
def test_a_bad_label_changes_nothing(api, labels):
    api.call(400, "PATCH", "clusters/west/", {"labels": labels})
    assert labels_of("west") == {"tier": "canary"}


def test_a_selector_narrows_the_clusters_that_one_may_see(api, outsider):
    assert [row["name"] for row in api.rows("clusters/?selector=tier,!region")] == ["west"]
    assert Api.of(outsider).rows("clusters/?selector=tier") == []
    assert "Cannot read" in api.call(400, "GET", "clusters/?selector=a+b")["fields"]["selector"][0]


def test_the_command_line_sets_removes_and_selects(api, administrator, auditor, leastwise):
    said = leastwise(administrator, "label", "east", "tier=lab", "region-", "pci=").stdout
    assert said == "east has the labels pci=, tier=lab.\n"
    listed = leastwise(administrator, "get", "clusters", "-l", "tier notin (canary)").stdout
    assert [line.split()[-1] for line in listed.splitlines()] == ["LABELS", "pci=,tier=lab"]
    leastwise(administrator, "label", "east", "tier=a", "tier-", status=2)
    leastwise(administrator, "label", "east", "tier", status=1)
    leastwise(auditor, "label", "east", "tier=a", status=1)
    assert labels_of("east") == {"tier": "lab", "pci": ""}


def test_a_declaration_holds_all_labels_and_an_export_gives_them_back(api, administrator, leastwise):
    declared = text(document("Cluster", "east", {"labels": {"v": "V", "pci": "P"}}))
    leastwise(
        administrator, "apply", "-f", "-", stdin=declared.replace(": V\n", ": 1.10\n").replace(": P\n", ": yes\n")
    )
    assert labels_of("east") == {"v": "1.10", "pci": "yes"}
    exported = leastwise(administrator, "export").stdout
    api.call(200, "PATCH", "clusters/east/", {"labels": None})
    leastwise(administrator, "apply", "-f", "-", stdin=exported)
    assert labels_of("east") == {"v": "1.10", "pci": "yes"}


def test_the_dashboard_shows_changes_and_selects_by_labels(api, client, administrator):
    client.force_login(administrator)
    form = form_data(client.get("/clusters/east/settings/"))
    assert form["labels"] == ["region=east, tier=main"]
    assertContains(client.post("/clusters/east/settings/", form | {"labels": "tier"}), "as key=value")
    assertContains(client.post("/clusters/east/settings/", form | {"labels": "tier=lab"}, follow=True), "tier=lab")
    listed = client.get("/clusters/", {"selector": "tier=lab"})
    assertContains(listed, "/clusters/east/")
    assertNotContains(listed, "/clusters/west/")
    assertContains(client.get("/clusters/", {"selector": "a b"}), "Cannot read")
