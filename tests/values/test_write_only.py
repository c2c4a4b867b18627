"""`secret_values` and `secret_config` go in, and never come out."""

import json

import pytest
from cryptography.fernet import Fernet
from django import forms

from extensions.actions.edits import VERSION_FIELD, Snapshot
from extensions.actions.revisions import roll_back
from extensions.errors import InputError
from extensions.models import Event, Extension, HeldByPin, ServiceAccount
from tests.api.support import EXTENSION, stored
from tests.gitops.support import document, text
from tests.support.bundles import config_map, csv


def login(password):
    return {"deploymentConfig": {"env": [{"name": "PASSWORD", "value": password}]}}


SECRETS = {
    "secret_values": {"db": {"password": "planted-1", "port": 1, "ca.crt": None}},
    "secret_config": login("planted-2"),
}
KEYS = {"secret_values": [r"db.ca\.crt", "db.password", "db.port"], "secret_config": ["deploymentConfig.env"]}


def held():
    extension = Extension.objects.get()
    return {name: getattr(extension, name) for name in SECRETS}


@pytest.fixture
def sealed(declaration, teammate_api):
    return teammate_api.call(201, "PUT", EXTENSION, declaration | SECRETS)


@pytest.fixture
def run(leastwise, teammate, declaration):
    def on_a_file(command, fields, *, by=teammate, status=0):
        declared = text(document("Extension", "widgets", declaration | fields))
        return leastwise(by, command, "-f", "-", stdin=declared, status=status).output

    return on_a_file


def test_only_their_keys_come_back(sealed, teammate_api, leastwise, teammate):
    export = leastwise(teammate, "export")
    assert sealed["status"]["secret_keys"] == KEYS
    assert sealed.keys().isdisjoint(SECRETS)
    assert "Extension lab/widgets: secret_values and secret_config cannot be exported" in export.stderr
    assert SECRETS.keys() <= Event.objects.get(kind="Extension", reason="Created").changes.keys()
    seen = (sealed, teammate_api.rows("extensions/"), export.output, stored(), vars(Extension.objects.get()))
    assert "planted" not in str(seen)
    assert held() == SECRETS


def test_left_out_or_sent_again_they_change_nothing(sealed, declaration, teammate_api, run):
    run("apply", {})  # which makes its token
    before = stored()
    for fields in ({}, SECRETS):
        teammate_api.call(200, "PUT", EXTENSION, sealed | fields)
        teammate_api.call(200, "PATCH", EXTENSION, {"secret_values": {}, "secret_config": login("planted-2")})
        assert "0 updated, 1 unchanged" in run("diff", fields)
        assert "0 updated, 1 unchanged" in run("apply", fields)
    assert stored() == before


@pytest.mark.parametrize("method", ["PUT", "PATCH", "apply"])
def test_a_null_clears_one(sealed, declaration, teammate_api, run, method):
    if method == "apply":
        assert "secret_values: changed" in run("apply", {"secret_values": None})
        assert "1 unchanged" in run("apply", {"secret_values": None})
    else:
        teammate_api.call(200, method, EXTENSION, declaration | {"secret_values": None})
    assert held() == SECRETS | {"secret_values": {}}
    assert (Extension.objects.get().sealed_secret_values, Extension.objects.get().generation) == ("", 2)


def test_a_put_replaces_and_a_patch_merges(sealed, declaration, teammate_api):
    teammate_api.call(200, "PATCH", EXTENSION, {"secret_values": {"db": {"port": None, "user": "me"}}})
    assert held()["secret_values"] == {"db": {"password": "planted-1", "ca.crt": None, "user": "me"}}
    teammate_api.call(200, "PUT", EXTENSION, declaration | {"secret_values": {"token": None}})
    assert held() == SECRETS | {"secret_values": {"token": None}}


def test_a_change_is_named_without_its_values(sealed, declaration, teammate_api, run):
    other = {"secret_values": {"db": SECRETS["secret_values"]["db"] | {"port": True}}}
    plan = teammate_api.call(200, "POST", f"{EXTENSION}plan/", declaration | other)
    assert plan["declaration_changes"] == {"secret_values": {}}
    assert "~ Extension lab/widgets\n    secret_values: changed\n" in (diff := run("diff", SECRETS | other, status=3))
    assert "planted" not in diff + json.dumps(plan)
    assert held() == SECRETS

    assert run("apply", SECRETS | other).startswith("Extension lab/widgets updated\n    secret_values: changed\n0 c")
    event = Event.objects.get(kind="Extension", reason="Updated")
    assert (event.message, event.changes) == ("Extension widgets was updated: secret_values.", {"secret_values": {}})
    assert Extension.objects.get().generation == 2


def test_someone_who_only_sees_the_extension_cannot_test_a_guess(sealed, declaration, outsider, api_of, run):
    ServiceAccount.objects.get().approvers.set(outsider.groups.all())
    api = api_of(outsider)

    def answers(guess):
        requests = (("PUT", EXTENSION), ("PATCH", EXTENSION), ("POST", f"{EXTENSION}plan/"))
        refusals = [api.call(403, method, path, declaration | guess) for method, path in requests]
        return refusals, [run(command, guess, by=outsider, status=1) for command in ("diff", "apply")]

    assert api.get(EXTENSION)["status"]["secret_keys"] == KEYS
    assert answers({"secret_config": login("planted-2")}) == answers({"secret_config": login("wrong")})


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"secret_values": "planted"}, "Must be of the type object."),
        ({"secret_config": login(["planted"])}, "secret_config.deploymentConfig.env[0].value must be text in quotes."),
    ],
)
def test_a_refusal_names_the_place_and_not_the_value(declaration, teammate_api, fields, problem):
    refusal = teammate_api.call(400, "PUT", EXTENSION, declaration | fields)
    assert refusal["fields"] == {name: [problem] for name in fields}
    assert "planted" not in json.dumps(refusal)


def test_under_a_lost_key_they_can_be_replaced_or_cleared_but_not_merged(sealed, teammate_api, settings):
    settings.LEASTWISE_ENCRYPTION_KEYS = [Fernet.generate_key().decode()]
    with pytest.raises(InputError, match="LEASTWISE_ENCRYPTION_KEYS"):
        held()
    assert teammate_api.get(EXTENSION)["status"]["secret_keys"]["secret_values"] == ["(no key opens it)"]
    refusal = teammate_api.call(400, "PATCH", EXTENSION, {"secret_values": {"token": "new"}})
    assert "LEASTWISE_ENCRYPTION_KEYS" in refusal["fields"]["secret_values"][0]

    teammate_api.call(200, "PATCH", EXTENSION, {"approval": "always"})
    teammate_api.call(200, "PUT", EXTENSION, sealed | {"secret_values": {"token": "new"}, "secret_config": None})
    assert held() == {"secret_values": {"token": "new"}, "secret_config": {}}


def test_a_members_change_waits_as_new_code(operator, teammate):
    operator.install(secret_config=login("first"))
    operator.change(by=teammate, secret_config=login("second"))
    assert "A team member changed the code" in operator.reach("NeedsApproval").message


def test_a_pin_holds_a_change(operator, administrator):
    roll_back(administrator, operator.install(csv(), config_map()).extension.installed_revision)
    operator.change(secret_config=login("first"))
    assert operator.extension.held_by_pin == HeldByPin.CHANGE


@pytest.mark.parametrize("name", ["values", "secret_values"])
def test_apply_takes_no_more_than_a_put_could_hold(run, name):
    assert f"spec.{name}: Is larger than 2 MiB" in run("apply", {name: {"text": "x" * 2**21}}, status=1)


def test_a_form_learns_that_one_has_changed_and_nothing_of_its_value(sealed, teammate_api):
    form = forms.Form()
    form.fields["secret_values"] = forms.CharField()

    def version_after(password):
        teammate_api.call(200, "PUT", EXTENSION, sealed | {"secret_values": {"password": password}})
        Snapshot(Extension.objects.get()).stamp(form)
        return form.fields[VERSION_FIELD].initial

    first, same, _, again = map(version_after, ("one", "one", "two", "one"))
    assert first == same != again


def test_a_secret_config_reaches_an_operator_and_is_masked(operator, admin_api):
    operator.install(
        config={"deploymentConfig": {"env": [{"name": "USER", "value": "me"}]}}, secret_config=login("planted")
    )
    [running] = operator.kube.list("apps/v1", "Deployment", operator.namespace)
    variables = running["spec"]["template"]["spec"]["containers"][0]["env"]
    assert {("USER", "me"), ("PASSWORD", "planted")} <= {(each["name"], each.get("value")) for each in variables}

    shown = json.dumps(admin_api.get(f"clusters/lab/extensions/{operator.name}/manifests/"))
    assert "PASSWORD" in shown
    assert "planted" not in shown + str(stored())
