"""Charts under a lock: hooks, generated values and secret values."""

from dataclasses import replace

import pytest

from extensions.locks.lock import Lock
from extensions.manifests.masks import Mask
from extensions.manifests.yaml import write_documents
from extensions.planning.grants import grant_for
from tests.helm.support import config_map, decoded, deployment, secret
from tests.locks.support import RBAC, apply_grant, install_locked, policy, role, state
from tests.locks.vault import lock_of
from tests.support.bundles import manifest, plain_files, pod
from tests.support.charts import SETTINGS, chart_files, hook, job

PASSWORD = "correct-horse-battery"
GIVEN = secret(password="{{ .Values.password | b64enc }}")
CHECKSUM = deployment(annotation="checksum: {{ .Values.password | sha256sum }}")


def test_hooks_run_and_their_roles_stand_in_the_grant(operator):
    events = "pre-install,pre-upgrade,pre-delete"
    helpers = [
        hook(each, events, -1, "hook-succeeded") for each in (*role(), manifest("v1", "ServiceAccount", "worker"))
    ]
    once = pod()
    once["spec"]["restartPolicy"] = "Never"
    templates = (
        SETTINGS,
        *helpers,
        job("migrate", events, spec={"ttlSecondsAfterFinished": 600}),
        hook(once, "post-install"),
    )
    install_locked(operator, files=chart_files(*templates))

    assert {run.state for run in operator.extension.hook_runs.all()} == {"Succeeded"}
    assert operator.get("Job", "migrate", "batch/v1")["spec"]["ttlSecondsAfterFinished"] == 600
    assert operator.get("Role", "reader", RBAC)
    assert state(operator).state == "Locked"

    operator.change(values={"greeting": "bye"})
    apply_grant(operator).reach("Healthy")
    assert len(operator.events("HookSucceeded")) == 3

    operator.remove()
    operator.await_removal()
    assert not operator.get("Job", "migrate", "batch/v1")


def test_locking_a_chart_neither_renders_it_nor_runs_its_hooks(operator):
    operator.install(files=chart_files(SETTINGS, job("migrate", "pre-install,pre-upgrade")))
    operator.change(locked=True)
    apply_grant(operator).reach("Healthy")
    assert (operator.extension.revisions.count(), operator.extension.hook_runs.count()) == (1, 1)


def test_no_secret_stands_in_the_grant_and_a_new_one_needs_none(operator):
    generated = config_map(file="|\n    user = app\n    key = {{ randAlphaNum 24 }}")
    install_locked(operator, files=chart_files(GIVEN, CHECKSUM), secret_values={"password": PASSWORD})
    stored = operator.get("Secret", "login")["data"]["password"]
    checksum = operator.get("Deployment", "server", "apps/v1")["spec"]["template"]["metadata"]["annotations"][
        "checksum"
    ]
    text = write_documents([policy(operator), *grant_for(operator.extension)])
    assert not [value for value in (PASSWORD, stored, checksum) if value in text]

    operator.change(secret_values={"password": "another-one-entirely"})
    operator.approve().reach("Healthy")
    assert decoded(operator.get("Secret", "login"), "password") == "another-one-entirely"

    operator.change(secret_values=None, source={"bundle": operator.upload(chart_files(generated))})
    apply_grant(operator).reach("Healthy")
    key = operator.get("ConfigMap", "settings")["data"]["file"].split()[-1]
    assert key not in write_documents([policy(operator)])


def test_only_a_word_may_take_the_place_of_a_generated_line(vault):
    files = chart_files(
        config_map(file="|\n    user = app\n    {{ randAlphaNum 24 }}", caBundle="{{ (genCA `a` 9).Cert | quote }}")
    )
    approved = vault.grant(lock := lock_of(files, vault.name)).objects["ConfigMap", "settings"]

    def status(**data):
        return vault.apply(approved | {"data": approved["data"] | data})[0]

    assert (status(), status(file="user = app\nother\n"), lock.gaps) == (201, 201, [])
    assert {status(file=text) for text in ("user = root\nother\n", "user = app\nrm -r /\n", "user = app\na\nb\n")} == {
        403
    }
    assert status(caBundle="rm -r /") == 403
    assert status(caBundle=lock_of(files).content.objects[0]["data"]["caBundle"]) == 201
    assert lock.digest == lock_of(files, vault.name).digest


@pytest.mark.parametrize(("lead", "gaps"), [("", 0), ("user = app\n", 1)])
def test_a_lock_does_not_depend_on_what_two_generated_certificates_happen_to_share(lead, gaps):
    def lock(*body, differing):
        text = lead + "\n".join(["-----BEGIN CERTIFICATE-----", *body, "-----END CERTIFICATE-----\n"])
        mask = Mask(0, ("data", "ca"), [lead.count("\n") + number for number in differing])
        plain = lock_of(plain_files(manifest("v1", "ConfigMap", "settings", data={"ca": text})))
        return Lock(replace(plain.content, masks=[mask]), plain.installation)

    locks = [
        lock("MIID", "DDEK", differing=[1, 2]),
        lock("MIIE", "MQow", differing=[1]),  # made within the same second
        lock("MIIF", "CjAI", "0g==", differing=[]),  # a line longer, so the lines cannot be paired
    ]

    assert len({each.digest for each in locks}) == 1
    assert {len(each.gaps) for each in locks} == {gaps}


@pytest.mark.usefixtures("servers")
def test_a_generated_value_within_a_command_is_a_gap():
    [gap] = lock_of(chart_files(config_map(script="setup --id={{ randAlphaNum 12 }}"))).gaps
    assert "generates a part of /data/script" in gap


@pytest.mark.usefixtures("servers")
def test_no_name_of_a_field_and_no_secret_config_gets_a_secret_past_the_refusal():
    named = lock_of(chart_files(config_map(caBundle="{{ .Values.password }}")), secret_values={"password": PASSWORD})
    placed = lock_of(chart_files(deployment()), secret_config={"deploymentConfig": {"nodeSelector": {"a": PASSWORD}}})
    patch = {"target": {"kind": "Secret"}, "merge": {"stringData": {"more": PASSWORD}}}
    patched = lock_of(chart_files(secret(a="YQ==")), secret_config={"patches": [patch]})

    assert [len(lock.refusals) for lock in (named, placed, patched)] == [1, 1, 0]
    assert PASSWORD not in str(patched.tables)


def test_a_secret_value_outside_a_secret_is_refused(operator):
    leaking = deployment(container="env: [{name: PASSWORD, value: {{ .Values.password }}}]")
    operator.declare(files=chart_files(leaking), secret_values={"password": PASSWORD}, locked=True)

    extension = operator.approve().run_pass()

    assert extension.reason == "LockImpossible"
    assert "/containers/server/env/PASSWORD/value" in extension.message
    assert grant_for(extension) == []


@pytest.mark.usefixtures("servers")
def test_a_generated_argument_is_a_gap():
    [gap] = lock_of(chart_files(deployment(container="args: [--id={{ randAlphaNum 12 }}]"))).gaps
    assert "the chart generates /spec/template/spec/containers/server/args/0" in gap
