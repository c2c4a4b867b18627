"""What a chart reads on a real cluster, and what it generates there."""

import uuid
from datetime import timedelta
from textwrap import dedent

import pytest
from django.utils import timezone

from extensions.actions.extensions import request_pass
from extensions.actions.previews import preview_extension
from extensions.actions.revisions import approve_revision, roll_back
from extensions.models import Extension, ServiceAccount
from extensions.planning.grants import grant_for
from tests.adoption.helm import install
from tests.adoption.support import adopted, blocked
from tests.helm.support import config_map, decoded, deployment, secret
from tests.support import until
from tests.support.bundles import crd, manifest
from tests.support.charts import chart_files

READING = config_map(found='{{ dig "data" "colour" "nothing" (lookup "v1" "ConfigMap" .Release.Namespace "given") }}')
GENERATING = secret(password="{{ randAlphaNum 20 | b64enc }}")
REUSING = secret(
    password='{{ dig "data" "password" (randAlphaNum 20 | b64enc) (lookup "v1" "Secret" .Release.Namespace "login") }}'
)


def give(operator, kind="ConfigMap", **fields):
    operator.kube.apply(manifest("v1", "Namespace", operator.namespace))
    operator.kube.apply(manifest("v1", kind, "given", operator.namespace, **(fields or {"data": {"colour": "green"}})))


def trust_with_everything(operator):
    subject = {"kind": "ServiceAccount", "name": "installer", "namespace": operator.namespace}
    role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "cluster-admin"}
    binding = manifest("rbac.authorization.k8s.io/v1", "RoleBinding", "all", operator.namespace)
    operator.kube.apply(binding | {"roleRef": role, "subjects": [subject]})


def test_a_lookup_is_granted_by_name_and_then_answered_as_the_installer(operator):
    give(operator)
    extension = operator.declare(files=chart_files(READING)).run_pass()

    assert (extension.state, extension.target_revision.provisional) == ("NeedsPermissions", True)
    rules = [rule for each in grant_for(extension) for rule in each.get("rules", ())]
    assert [rule["verbs"] for rule in rules if "given" in rule.get("resourceNames", ())] == [["get"]]

    operator.grant()
    installed = operator.reach("Healthy").installed_revision
    assert (installed.number, installed.provisional) == (2, False)
    assert operator.get("ConfigMap", "settings")["data"] == {"found": "green"}
    assert len(operator.writes()) == 1
    assert any(line["requestURI"].endswith("/configmaps/given") for line in operator.requests())


def test_an_approval_carries_over_where_the_answers_gain_nothing(operator, owner):
    give(operator)
    operator.declare(files=chart_files(READING), by=owner, approval="always").approve().grant()
    first, second = operator.reach("Healthy").revisions.order_by("number")
    assert (second.decided_by, second.authors) == (first.decided_by, ["owner"])
    assert "carries over" in second.note
    assert second.waits_because == first.waits_because != []  # or its pages would say that it needed none


def test_it_does_not_where_they_gain_a_right(operator):
    give(operator)
    role = """{{ if lookup "v1" "ConfigMap" .Release.Namespace "given" }}
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: wider}
rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]
{{ end }}"""
    operator.declare(files=chart_files(READING, role)).grant()
    assert "may get secrets" in operator.reach("AwaitingApproval").message
    assert operator.writes() == []


def test_a_new_lookup_is_a_gain_and_is_not_answered_before_its_approval(operator, owner):
    give(operator, "Secret", stringData={"key": "nobody's business"})
    operator.install(files=chart_files())
    trust_with_everything(operator)
    prying = chart_files(config_map(a='"{{ lookup "v1" "Secret" .Release.Namespace "given" | len }}"'))
    declaration = operator.extension.declaration() | {"source": {"bundle": operator.upload(prying)}}

    preview = preview_extension(owner, operator.cluster, operator.name, declaration)
    waiting = operator.declare(files=prying).reach("AwaitingApproval")

    assert f"The chart reads Secret {operator.namespace}/given" in waiting.message
    assert (preview["provisional"], preview["lookups"]) == (True, [f"Secret {operator.namespace}/given"])
    assert not any("/secrets/given" in line["requestURI"] for line in operator.requests())
    approve_revision(operator.administrator, waiting.proposed_revision)
    operator.reach("Healthy")
    assert operator.get("ConfigMap", "settings")["data"] != {"a": "0"}


def test_what_was_read_from_a_secret_is_masked_and_a_members_new_code_does_not_get_it(operator, owner):
    give(operator, "Secret", stringData={"key": "nobody's business"})
    reading = '{{ dig "data" "key" "" (lookup "v1" "Secret" .Release.Namespace "given") | b64dec | upper | quote }}'
    installed = operator.install(files=chart_files(config_map(a=reading))).extension.installed_revision
    assert operator.get("ConfigMap", "settings")["data"] == {"a": "NOBODY'S BUSINESS"}
    assert "BUSINESS" not in str(installed.shown)

    operator.declare(files=chart_files(reading.replace("quote", "fail")), by=owner)
    proposal = operator.reach("AwaitingApproval").proposed_revision
    assert proposal.provisional
    assert "BUSINESS" not in str([proposal.warnings, proposal.shown])


def test_a_chart_that_fails_without_its_lookup_still_gets_the_grant_for_it(operator):
    give(operator)
    insisting = '{{ if not (lookup "v1" "ConfigMap" .Release.Namespace "given") }}{{ fail "Not there." }}{{ end }}'
    operator.declare(files=chart_files(insisting, READING)).grant()
    operator.reach("PermissionsMissing")
    operator.grant()
    operator.reach("Healthy")
    assert operator.get("ConfigMap", "settings")["data"] == {"found": "green"}


def test_an_account_that_is_held_to_its_namespaces_looks_up_nothing_outside_them(operator):
    ServiceAccount.objects.update(cluster_wide=False)
    extension = operator.declare(files=chart_files(READING.replace(".Release.Namespace", '"kube-system"'))).run_pass()
    assert (extension.reason, grant_for(extension)) == ("OutOfBounds", [])
    assert "looks up ConfigMap kube-system/given" in extension.message


@pytest.mark.parametrize("template", [GENERATING, REUSING], ids=["plain", "looked up"])
def test_a_generated_password_outlasts_an_upgrade_a_repair_and_a_rollback(operator, template):
    first = operator.install(files=chart_files(template)).extension.installed_revision
    password = decoded(operator.get("Secret", "login"), "password")

    operator.declare(files=chart_files(template, version="2.0.0"), config={"commonLabels": {"new": "yes"}})
    assert operator.reach("Healthy").installed_version == "2.0.0"
    assert decoded(operator.get("Secret", "login"), "password") == password

    operator.kube.delete("v1", "Secret", "login", operator.namespace)
    operator.reach("Healthy")
    assert decoded(operator.get("Secret", "login"), "password") == password

    roll_back(operator.administrator, first)
    assert operator.reach("Healthy").installed_version == "1.0.0"
    assert decoded(operator.get("Secret", "login"), "password") == password


def test_a_change_of_a_mere_setting_renders_nothing(operator):
    operator.install(files=chart_files(config_map(upgrade='"{{ .Release.IsUpgrade }}"')))
    operator.change(progress_deadline_minutes=20)
    assert operator.reach("Healthy").revisions.count() == 1

    operator.change(values={"greeting": "hi"})
    operator.reach("Healthy")
    assert operator.get("ConfigMap", "settings")["data"] == {"upgrade": "true"}


def test_a_certificate_is_renewed_with_no_change_to_the_declaration(operator, monkeypatch):
    operator.install(files=chart_files(secret(crt='{{ (genCA "authority" 3).Cert | b64enc }}')))
    before, renew_at = operator.get("Secret", "login")["data"], operator.extension.renew_at
    assert abs(renew_at - timezone.now() - timedelta(days=2)) < timedelta(hours=1)

    Extension.objects.update(renew_at=timezone.now())
    monkeypatch.setattr("extensions.bundles.helm.derived._lifetime", lambda certificate: timedelta(days=90))
    assert operator.run_pass().reason == "Healthy"
    assert operator.get("Secret", "login")["data"] != before


def test_drift_and_a_refusal_quote_no_secret_value(operator):
    template = config_map(url="db://{{ .Values.password }}@host")
    operator.install(files=chart_files(template), secret_values={"password": "correct-horse"}, drift={"repair": False})
    operator.kube.patch("v1", "ConfigMap", "settings", operator.namespace, {"data": {"url": "db://correct-horse@evil"}})
    [drift] = operator.reach("Drifted").drifts.all()
    assert drift.changes == [{"path": "/data/url", "from": "(hidden)", "to": "(hidden)"}]

    service = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\nspec:\n  type: {{ .Values.password }}"
    operator.declare(files=chart_files(template, service)).approve().grant()
    assert 'Unsupported value: "(hidden)"' in operator.reach("ApplyRejected").message


def test_a_lookup_of_a_kind_that_the_cluster_lacks_finds_nothing_and_needs_no_right(operator):
    operator.install(files=chart_files(config_map(a='"{{ len (lookup "absent.example/v1" "Thing" "" "") }}"')))
    assert operator.get("ConfigMap", "settings")["data"] == {"a": "0"}
    assert operator.extension.installed_revision.lookups == []


def with_crd(group, *templates):
    return chart_files(*templates, files={"crds/widgets.yaml": crd(group=group)})


def test_two_releases_of_one_chart_share_its_crds(new_operator):
    first, second = new_operator(), new_operator()
    first.install(files=with_crd(first.group))
    installed = second.install(files=with_crd(first.group)).extension.installed_revision
    assert [each["kind"] for each in installed.manifests] == ["ConfigMap"]
    assert "is left out, as under Helm" in installed.warnings[0]


def test_a_crd_that_a_person_installed_is_left_alone_through_an_upgrade(operator):
    operator.kube.apply(crd(group=operator.group))
    until(lambda: operator.kube.path(f"{operator.group}/v1", "Widget", "a", "default"), "the kind")
    operator.install(files=with_crd(operator.group))
    operator.change(values={"greeting": "hi"})
    operator.reach("Healthy")
    assert not any("customresourcedefinitions" in uri for uri in operator.writes())


def test_a_copy_of_anothers_crd_does_not_make_its_resources_pass_for_harmless(operator):
    operator.kube.apply(crd(group=operator.group))
    until(lambda: operator.kube.path(f"{operator.group}/v1", "Widget", "a", "default"), "the kind")
    operator.install(files=chart_files())
    operator.declare(files=with_crd(operator.group, manifest(f"{operator.group}/v1", "Widget", "sly"))).grant()
    assert "does not know what a Widget" in operator.reach("AwaitingApproval").message


def test_a_changed_answer_is_taken_in_only_when_someone_asks_for_a_render(operator, owner):
    give(operator)
    operator.install(files=chart_files(READING))
    give(operator, data={"colour": "red"})
    request_pass(owner, operator.extension)
    assert operator.reach("Healthy").installed_revision.number == 2

    request_pass(owner, operator.extension, render=True)
    assert operator.run_pass().reason == "AwaitingApproval"  # a member has asked
    operator.approve().reach("Healthy")
    assert operator.get("ConfigMap", "settings")["data"] == {"found": "red"}


def test_a_revisions_digest_confirms_no_guess_at_a_secret(operator):
    operator.declare(files=chart_files(config_map(a="{{ .Values.pin }}x")), secret_values={"pin": "1234"})
    first = operator.run_pass().proposed_revision
    Extension.objects.update(salt=uuid.uuid4(), planned_generation=0)
    second = operator.run_pass().proposed_revision
    assert (second.manifests == first.manifests, second.digest == first.digest) == (True, False)


def test_a_members_change_waits_though_it_renders_the_same_for_now(operator, owner):
    operator.install(files=chart_files(config_map(a="b")))
    operator.declare(files=chart_files(config_map(a="{{ if .Values.later }}c{{ else }}b{{ end }}")), by=owner)
    assert operator.run_pass().reason == "AwaitingApproval"


def test_an_approval_does_not_carry_over_to_values_that_a_member_has_changed_since(operator, owner):
    give(operator)
    template = config_map(
        a='{{ if lookup "v1" "ConfigMap" .Release.Namespace "given" }}{{ .Values.greeting }}{{ end }}'
    )
    operator.declare(files=chart_files(template), by=owner).approve().grant()
    operator.change(by=owner, values={"greeting": "unapproved"})
    assert operator.run_pass().reason == "AwaitingApproval"
    assert operator.writes() == []


def test_an_upgrade_that_nobody_has_seen_cannot_read_a_secret_by_shipping_its_namesake(operator):
    give(operator, "Secret", stringData={"key": "correct-horse"})
    operator.install(files=chart_files())
    trust_with_everything(operator)
    stolen = '{{ dig "data" "key" "" (lookup "v1" "Secret" .Release.Namespace "given") | b64dec }}'
    operator.declare(files=chart_files(secret("given", key='""'), config_map(a=f'"{stolen}"')))
    assert "horse" not in str(operator.reach("OwnershipConflict").proposed_revision.manifests)


def test_the_status_quotes_a_chart_that_fails_before_its_lookups_are_granted(operator):
    operator.declare(files=chart_files(READING + '\n  b: {{ required "Name the cluster." .Values.cluster }}'))
    assert "Name the cluster." in operator.run_pass().message


def test_a_generated_value_that_is_read_back_stays_masked_and_makes_no_revision(operator):
    reusing = '{{ dig "data" "a" (randAlphaNum 8) (lookup "v1" "ConfigMap" .Release.Namespace "settings") | quote }}'
    before = operator.install(files=chart_files(config_map(a=reusing))).extension.installed_revision
    request_pass(operator.administrator, operator.extension, render=True)
    assert operator.reach("Healthy").installed_revision == before
    assert before.masks


@pytest.mark.parametrize("releases", [1, 2], ids=["installed", "upgraded"])
def test_adoption_renders_as_helm_last_did(operator, kube, tmp_path, releases):
    template = dedent(deployment(container='args: [{{ ternary "new" "existing" .Release.IsInstall }}]'))
    files = {"Chart.yaml": "{apiVersion: v2, name: shop, version: 1.2.0}", "templates/all.yaml": template}
    for _ in range(releases):
        install(kube, tmp_path, operator.namespace, {}, files=files)
    before = operator.get("Deployment", "server", "apps/v1")["spec"]["template"]

    operator.declare(files={path: text.encode() for path, text in files.items()}, release_name="shop").grant()
    blocked(operator)
    adopted(operator)
    assert operator.get("Deployment", "server", "apps/v1")["spec"]["template"] == before
