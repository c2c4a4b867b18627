"""A set's declaration, through REST, files and the form."""

import io
from datetime import timedelta

import pytest
import yaml
from django.core.exceptions import PermissionDenied
from django.utils import timezone
from pytest_django.asserts import assertContains, assertNotContains

from extensions.actions.accounts import register_account
from extensions.actions.bundles import upload_bundle
from extensions.actions.clusters import register_cluster, update_cluster
from extensions.actions.sets.members import declare_member
from extensions.jobs.wake import wake_set
from extensions.models import Bundle, Cluster, Event, Extension, ExtensionSet
from extensions.rollouts.job import roll_out
from extensions.watcher.retention import expire_history
from tests.api.support import Api
from tests.support.bundles import as_tar, config_map, plain_files
from tests.support.forms import form_data

SET = "extension-sets/base/"
CHART = {"chart": "base", "repository": "https://charts.example.com", "version": "1.0.0"}
TEMPLATE = {"namespace": "base", "service_account": "installer", "source": CHART}
FILE = """
apiVersion: leastwise.io/v1
kind: ExtensionSet
metadata: {name: base}
spec:
  selector: ""
  max_concurrent: 2
  template:
    namespace: base
    service_account: installer
    source: {chart: base, repository: https://charts.example.com, version: 1.10.0}
    rollback_on_failure: yes
    values: {replicas: 2, debug: null, tag: "1.10"}
    secret_values_file: secrets.yaml
  overrides:
    - selector: region=east
      patch: {release_name: 010, rollback_on_failure: null, values: {replicas: 3, tag: null}, drift: {repair: false}}
  waves: [{selector: tier=canary, soak_seconds: 60}]
"""


@pytest.fixture
def api(administrator):
    for name, labels in (("lab", {"tier": "canary"}), ("east", {"region": "east"})):
        register_cluster(administrator, name=name, credential_later=True, labels=labels)
    return Api.of(administrator)


def body(**fields):
    return {"selector": "", "template": TEMPLATE} | fields


def look():
    wake_set("base")
    roll_out(ExtensionSet.objects.get().pk)


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"selector": "tier in canary"}, "selector: Cannot read “tier in canary”."),
        ({"wave": []}, "wave: Unknown field. Did you mean waves?"),
        ({"waves": [{"selector": "a=b c"}]}, "waves.0.selector: Cannot read"),
        ({"waves": [{"selector": "", "soak_seconds": -1}]}, "waves.0.soak_seconds: Breaks the limit minimum: 0."),
        ({"template": TEMPLATE | {"valeus": {}}}, "template.valeus: Unknown field. Did you mean values?"),
        ({"template": TEMPLATE | {"source": {"chart": "base"}}}, "template.source: A chart needs its repository."),
        ({"template": TEMPLATE | {"source": {"bundle": "sha256:0"}}}, "template: No bundle of yours has the digest"),
        ({"overrides": [{"selector": "", "patch": {"source": None}}]}, "overrides.0.patch.source: This field is req"),
        ({"overrides": [{"selector": "", "patch": {"drift": {"repair": 1}}}]}, "overrides.0.patch.drift.repair: Must"),
        ({"team": "nobody"}, "team: No team is named nobody."),
    ],
)
def test_a_mistake_is_named_with_its_place(api, fields, problem):
    assert problem in api.call(400, "PUT", SET, body(**fields))["message"]
    assert not ExtensionSet.objects.exists()


def test_what_get_gives_can_be_sent_back_and_a_patch_works_as_for_an_extension(api):
    created = api.call(201, "PUT", SET, body(template=TEMPLATE | {"secret_values": {"key": "hunter2", "pin": "1234"}}))
    assert created["secret_keys"] == ["template.secret_values.key", "template.secret_values.pin"]
    assert api.call(200, "PUT", SET, created) == created
    api.call(412, "PATCH", SET, {}, **{"If-Match": '"7"'})

    patch = {"source": {"image": "registry.example.com/base:1"}, "secret_values": {"pin": None}}
    patched = api.call(200, "PATCH", SET, {"template": patch})
    assert (patched["generation"], patched["template"]["source"]) == (2, patch["source"])
    assert ExtensionSet.objects.get().secrets == {"template": {"secret_values": {"key": "hunter2"}}}
    assert Event.objects.first().changes.keys() == {"template.source", "secrets"}
    assert "hunter2" not in str([created, patched, api.get("events/"), api.get("export/")])
    assert api.call(200, "PATCH", SET, {"template": {"secret_values": None}})["secret_keys"] == []


def test_an_override_s_secrets_are_not_lost_with_a_change_of_its_selector(api):
    api.call(201, "PUT", SET, body(overrides=[{"selector": "a", "patch": {"secret_values": {"key": "hunter2"}}}]))
    refusal = api.call(400, "PUT", SET, body(overrides=[{"selector": "b", "patch": {}}]))
    assert "The secrets of overrides[a] would be lost" in refusal["message"]


def test_a_team_that_only_has_a_member_sees_neither_the_declaration_nor_the_other_clusters(api, team, owner, client):
    api.call(
        201, "POST", "clusters/lab/service-accounts/", {"namespace": "base", "name": "installer", "teams": ["platform"]}
    )
    api.call(201, "PUT", SET, body(overrides=[{"selector": "region=east", "patch": {"values": {"tell": "east"}}}]))
    look()
    theirs = Api.of(owner)
    assert [row["cluster"] for row in theirs.rows(f"{SET}members/")] == ["lab"]
    assert theirs.get(SET).keys() == {"name", "generation", "secret_keys", "status"}
    assert "east" not in str([theirs.get(path) for path in ("extension-sets/", "events/", "export/")]).replace(
        "eastwise", ""
    )
    client.force_login(owner)
    assert "east" not in client.get("/extension-sets/base/").text.replace("eastwise", "")
    for method, path in (("PATCH", ""), ("DELETE", ""), ("POST", "pause/"), ("POST", "rollback/")):
        theirs.call(403, method, SET + path, {})


def test_a_file_is_typed_as_an_extension_is_and_its_export_applies_as_it_is(api, leastwise, administrator, tmp_path):
    (tmp_path / "base.yaml").write_text(FILE)
    (tmp_path / "secrets.yaml").write_text("key: hunter2")
    leastwise(administrator, "apply", "-f", tmp_path)
    look()
    lab, east = (Extension.objects.get(cluster__name=name) for name in ("lab", "east"))
    assert (lab.values, lab.rollback_on_failure) == ({"replicas": 2, "debug": None, "tag": "1.10"}, True)
    assert (east.values, east.rollback_on_failure) == ({"replicas": 3, "debug": None}, False)
    assert (east.release_name, east.drift["repair"], east.secret_values) == ("010", False, {"key": "hunter2"})

    exported = leastwise(administrator, "export")
    assert "its secrets cannot be exported" in exported.stderr
    assert "Extension" not in {document["kind"] for document in yaml.safe_load_all(exported.stdout)}
    for source, stdin in ((tmp_path, None), ("-", exported.stdout)):
        assert "0 created, 0 updated" in leastwise(administrator, "apply", "-f", source, stdin=stdin).stdout


def test_deleting_a_set_removes_what_was_never_installed_and_uninstalls_on_request(api, leastwise, administrator):
    api.call(201, "PUT", SET, body())
    look()
    assert "lab" in leastwise(administrator, "rollout", "status", "base").stdout
    leastwise(administrator, "delete", "set", "base", "--uninstall", "--yes")
    assert [(each.uninstall, bool(each.deleted_at)) for each in Extension.objects.all()] == [("keep-data", True)] * 2


def test_the_form_reads_yaml_as_a_file_is_read_and_sends_no_secret_back(api, client, administrator):
    client.force_login(administrator)
    template = "namespace: base\nservice_account: installer\nsource: {package: base, version: 1.10}"
    typed = form_data(client.get("/add-extension-set/")) | {"name": "base", "template": template}
    typed |= {"secret_values": "key: hunter2"}
    refused = client.post("/add-extension-set/", typed | {"waves": "- soak_second: 5"})
    assertContains(refused, "Did you mean")
    assertNotContains(refused, "hunter2")
    assert client.post("/add-extension-set/", typed).status_code == 302

    stored = ExtensionSet.objects.get()
    assert (stored.template["source"]["version"], stored.secret_keys) == ("1.10", ["template.secret_values.key"])
    edit = "/extension-sets/base/edit/"
    assert client.post(edit, form_data(client.get(edit))).status_code == 302
    assert ExtensionSet.objects.get().generation == 1


def test_a_null_in_an_override_withholds_the_template_s_secrets(api):
    withholding = [{"selector": "region=east", "patch": {"secret_values": None}}]
    declared = body(template=TEMPLATE | {"secret_values": {"key": "hunter2"}}, overrides=withholding)
    assert api.call(201, "PUT", SET, declared)["overrides"] == withholding
    look()
    assert {each.cluster.name: each.secret_values for each in Extension.objects.all()} == {
        "lab": {"key": "hunter2"},
        "east": {},
    }


def test_no_account_draws_another_team_s_secrets_to_a_cluster(api, administrator, team, owner, outsider):
    lab, east = (Cluster.objects.get(name=name) for name in ("lab", "east"))
    register_account(administrator, lab, namespace="base", name="installer", teams=[team])
    update_cluster(administrator, east, administrators=outsider.groups.all())
    Api.of(owner).call(201, "PUT", SET, body(template=TEMPLATE | {"secret_values": {"key": "hunter2"}}))
    register_account(outsider, east, namespace="base", name="another", teams=[team])
    with pytest.raises(PermissionDenied, match="secrets of a set that is not yours"):
        register_account(outsider, east, namespace="base", name="installer", teams=[team])


def test_a_source_that_cannot_be_read_blocks_its_own_clusters_and_is_not_in_the_status(api):
    api.call(201, "PUT", SET, body(overrides=[{"selector": "region=east", "patch": {"source": {"package": "merger"}}}]))
    look()
    members = {row["cluster"]: (row["state"], row["message"]) for row in api.rows(f"{SET}members/")}
    assert members == {"lab": ("Planning", ""), "east": ("Blocked", "No catalog has the package merger.")}
    assert "merger" not in str(api.get(SET)["status"])


def test_a_slip_in_the_selector_uninstalls_nothing_until_a_person_confirms(api, leastwise, administrator):
    api.call(201, "PUT", SET, body(on_unmatched="uninstall"))
    look()
    api.call(200, "PATCH", SET, {"selector": "tier=mian"})
    look()
    assert (api.get(SET)["status"]["reason"], Extension.objects.filter(deleted_at=None).count()) == (
        "AwaitingPruning",
        2,
    )
    assert "east" in leastwise(administrator, "rollout", "prune", "base", "--yes").stderr
    look()
    assert not Extension.objects.filter(deleted_at=None)
    assert "being uninstalled" in api.rows(f"{SET}members/")[0]["message"]


def test_a_trim_is_each_member_s_own_unless_the_set_has_one(api):
    trim = [{"account": "base/operator", "remove": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]}]
    api.call(201, "PUT", SET, body(overrides=[{"selector": "region=east", "patch": {"trim": trim}}]))
    look()
    api.call(200, "PATCH", "clusters/lab/extensions/base/", {"trim": trim})
    api.call(409, "PATCH", "clusters/east/extensions/base/", {"trim": []})
    api.call(200, "PUT", SET, body(template=TEMPLATE | {"values": {"other": "content"}}))
    look()
    assert {each.cluster.name: each.trim for each in Extension.objects.all()} == {"lab": trim, "east": []}


def test_a_look_that_dies_between_two_clusters_is_taken_up_where_it_was(api, monkeypatch):
    def dying(*arguments):
        if Extension.objects.exists():
            raise SystemExit
        declare_member(*arguments)

    api.call(201, "PUT", SET, body())
    with monkeypatch.context() as patch, pytest.raises(SystemExit):  # noqa: PT012
        patch.setattr("extensions.rollouts.job.declare_member", dying)
        look()
    ExtensionSet.objects.update(leased_until=timezone.now() - timedelta(hours=1))
    look()
    assert [each.generation for each in Extension.objects.all()] == [1, 1]


def test_an_upload_stays_while_a_set_declares_it_for_no_cluster_yet(api, administrator, settings):
    archives = (io.BytesIO(as_tar(plain_files(config_map(greeting=word)))) for word in ("one", "two", "three"))
    first, second, _ = (upload_bundle(administrator, file=file, filename="bundle.tar")[0].digest for file in archives)
    overrides = [{"selector": "region=east", "patch": {"source": {"bundle": second}}}]
    template = TEMPLATE | {"source": {"bundle": first}}
    api.call(201, "PUT", SET, {"selector": "tier=none", "template": template, "overrides": overrides})

    settings.LEASTWISE_EXPIRE_UPLOADS = True
    Bundle.objects.update(updated_at=timezone.now() - timedelta(days=1000))
    expire_history()
    assert set(Bundle.objects.values_list("digest", flat=True)) == {first, second}
    for digest in (first, second):
        assert "the set base" in str(api.call(409, "DELETE", f"bundles/{digest}/"))
