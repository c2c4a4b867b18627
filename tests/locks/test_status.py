"""When an extension is called locked, and what is said when it no longer is."""

import pytest

from controlplane.local.sandbox.admin import APPLY
from extensions.actions.accounts import register_account
from extensions.actions.extensions import declare_extension
from extensions.jobs.wake import survey_soon
from extensions.locks.policy import API_VERSION, BINDING, POLICY, lock_name
from extensions.manifests.live.sending import as_sent
from extensions.models import AccountReview, Extension
from extensions.planning.grants import grant_for, paste_command
from extensions.planning.locks import lock_status
from extensions.reviews.surveys import survey_account
from tests.locks.support import RBAC, apply_grant, as_installer, delete_binding, install_locked, policy, role, state
from tests.support import until
from tests.support.admission import trimming_webhook
from tests.support.bundles import config_map, csv, manifest, plain_files, rule, workload
from tests.support.cast import Operator
from tests.support.cluster import shell


@pytest.fixture
def locked(operator):
    return install_locked(operator, files=plain_files(workload(), config_map(), *role()))


def neighbour(operator, *manifests, **fields):
    """Another extension of the same account."""
    other = object.__new__(Operator)
    vars(other).update(vars(operator), name=f"{operator.name}-b")
    source = {"bundle": operator.upload(plain_files(*manifests))}
    declaration = {"namespace": operator.namespace, "service_account": "installer", "source": source, **fields}
    other.id = declare_extension(operator.administrator, operator.cluster, other.name, declaration)[0].pk
    return other


def test_a_missing_binding_is_an_event_and_a_warning_and_repairs_go_on(locked):
    delete_binding(locked)
    locked.kube.delete("v1", "ConfigMap", "settings", locked.namespace)

    extension = locked.run_pass()

    assert (extension.reason, lock_status(extension).state) == ("LockMissing", "Pending")
    assert [event.type for event in locked.events("LockBroken")] == ["Warning"]
    assert locked.get("ConfigMap", "settings")
    apply_grant(locked).reach("Healthy")
    assert state(locked).state == "Locked"


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        (POLICY, {"matchConditions": [{"name": "never", "expression": "false"}]}),
        (BINDING, {"validationActions": ["Warn"]}),
    ],
)
def test_a_changed_lock_is_noticed(locked, kind, change):
    locked.kube.patch(API_VERSION, kind, lock_name(locked.name), "", {"spec": change})
    assert "has been changed" in state(locked).message


def test_the_installer_cannot_touch_its_lock_or_write_rbac(locked):
    paths = [locked.kube.path(API_VERSION, kind, lock_name(locked.name)) for kind in (POLICY, BINDING)]
    paths += [
        locked.kube.path(RBAC, "Role", name, locked.namespace)
        for name in ("reader", f"leastwise:{locked.name}:installer")
    ]
    for path in paths:
        assert as_installer(locked, "PATCH", path, {"metadata": {"labels": {"a": "b"}}})[0] == 403
        assert as_installer(locked, "DELETE", path)[0] == 403
    assert policy(locked)


def test_a_right_beyond_its_grants_opens_the_lock_and_the_policy_still_guards_subresources(locked):
    extra, binding = role("extra", account="installer")
    extra["rules"] = [rule("deployments/scale", ["patch"], "apps")]
    for each in (extra, binding):
        locked.kube.apply(each | {"metadata": {"name": "extra", "namespace": locked.namespace}})

    found = state(locked)

    assert (found.state, "may patch deployments/scale of apps" in found.message) == ("Open", True)
    assert "remove the binding" in found.message
    path = f"/apis/apps/v1/namespaces/{locked.namespace}/deployments/operator/scale"
    assert "its subresource scale" in as_installer(locked, "PATCH", path, {"spec": {"replicas": 2}})[1]["message"]
    locked.kube.delete(RBAC, "RoleBinding", "extra", locked.namespace)
    assert state(locked).state == "Locked"


def test_an_unlocked_neighbour_opens_the_lock_and_works_as_ever(locked):
    Extension.objects.update(due_at=None)
    other = neighbour(locked, config_map("theirs"))
    assert locked.extension.due_at

    other.approve().grant()
    other.reach("Healthy")
    assert f"also serves the extension {other.name}" in state(locked).message

    other.change(locked=True)
    apply_grant(other).reach("Healthy")
    assert (state(locked).state, state(other).state) == ("Locked", "Locked")


def token_secret():
    token = manifest("v1", "Secret", "token", type="kubernetes.io/service-account-token")
    token["metadata"]["annotations"] = {"kubernetes.io/service-account.name": "worker"}
    return token


def test_a_token_secret_is_a_way_past_the_lock(operator):
    install_locked(operator, files=plain_files(manifest("v1", "ServiceAccount", "worker"), token_secret()))
    assert (state(operator).state, "holds the token" in state(operator).message) == ("Open", True)


def test_drift_is_repaired_beside_an_autoscaler_and_a_restart(locked):
    path = f"/apis/apps/v1/namespaces/{locked.namespace}/deployments/operator"
    locked.kube.call("PATCH", f"{path}/scale?fieldManager=autoscaler", {"spec": {"replicas": 2}})
    restarted = {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "2026-01-01T00:00:00Z"}}}
    containers = [{"name": "manager", "image": "example.com/other:1", "env": [{"name": "MORE", "value": "1"}]}]
    locked.kube.call("PATCH", path, {"spec": {"template": restarted | {"spec": {"containers": containers}}}})

    locked.reach("Healthy")

    spec = locked.live(workload())["spec"]
    [container] = spec["template"]["spec"]["containers"]
    assert (spec["replicas"], container["image"], "env" in container) == (2, "example.com/widgets:1", False)
    assert spec["template"]["metadata"]["annotations"] == restarted["metadata"]["annotations"]


def test_drift_of_a_role_is_reported_and_the_grant_mends_it(locked):
    subjects = [*locked.get("RoleBinding", "reader", RBAC)["subjects"], {"kind": "User", "name": "somebody"}]
    locked.kube.patch(RBAC, "RoleBinding", "reader", locked.namespace, {"subjects": subjects})

    extension = locked.run_pass()

    assert (extension.reason, "/subjects/somebody" in extension.message) == ("GrantOutdated", True)
    apply_grant(locked).reach("Healthy")
    assert not locked.extension.drifts.filter(ended_at=None)


def test_the_status_names_what_a_webhook_changes_and_a_free_path_lets_it_pass(operator):
    apply_grant(operator.declare(files=plain_files(config_map(level="info", other="1")), locked=True))
    operator.kube.apply(manifest("v1", "ConfigMap", "bystander", operator.namespace))
    with trimming_webhook(operator, "configmaps", "/data/other") as called:
        path = f"/api/v1/namespaces/{operator.namespace}/configmaps?dryRun=All"
        until(lambda: operator.kube.request("POST", path, config_map("trial", other="1")) and called.is_set(), "it")

        assert operator.reach("LockRefused").message.endswith("The lock refuses /data/other")

        operator.change(free_paths=[{"kind": "ConfigMap", "paths": ["/data/other"]}])
        assert operator.run_pass().reason == "GrantOutdated"
        apply_grant(operator).run_pass()
    assert operator.get("ConfigMap", "settings")["data"]["level"] == "info"


def test_the_review_shows_what_a_thief_could_do_with_and_without_the_lock(operator):
    def surveyed():
        survey_soon(operator.account)
        survey_account(operator.account.pk)
        survey = AccountReview.objects.get(account=operator.account).survey
        return [
            survey.amounts_to_admin,
            *(survey.theft[case]["amounts_to_admin"] for case in ("now", "unlocked", "locked")),
        ]

    operator.install(csv(cluster_rules=[rule("secrets")]))
    assert surveyed() == [True, True, True, False]

    operator.change(locked=True)
    apply_grant(operator).reach("Healthy")
    assert surveyed() == [False, False, True, False]


def test_a_gap_is_closed_by_the_grant_and_not_by_the_declaration(operator):
    free = [{"kind": "Deployment", "paths": ["/spec/template/spec/containers/*/image"]}]
    install_locked(operator, files=plain_files(workload()), free_paths=free)

    operator.change(free_paths=[])
    assert state(operator).state == "Open"

    apply_grant(operator)
    assert state(operator).state == "Locked"


def test_a_thief_cannot_go_back_to_a_revision_with_a_gap(operator):
    account = manifest("v1", "ServiceAccount", "worker")
    install_locked(operator, files=plain_files(account, token_secret()))
    sent = as_sent(token_secret(), operator.name, operator.extension.package)

    operator.change(source={"bundle": operator.upload(plain_files(account))})
    apply_grant(operator).reach("Healthy")

    path = f"/api/v1/namespaces/{operator.namespace}/secrets/token?fieldManager=thief"
    assert operator.kube.request("PATCH", path, sent, operator.account.account.username, APPLY)[0] == 403
    assert state(operator).state == "Locked"


def test_a_former_installer_stays_held_while_its_binding_lasts(locked):
    register_account(locked.administrator, locked.cluster, namespace=locked.namespace, name="other")
    locked.change(service_account="other")
    grant = grant_for(locked.approve().run_pass())
    assert shell(locked.kube, paste_command(locked.extension, grant[:3])).returncode == 0

    path = f"/api/v1/namespaces/{locked.namespace}/configmaps/settings"
    assert "The lock refuses" in as_installer(locked, "PATCH", path, {"data": {"level": "mine"}})[1]["message"]

    apply_grant(apply_grant(locked)).reach("Healthy")  # the first only lets the new account read
    assert state(locked).state == "Locked"


def test_a_lost_lock_is_told_though_the_pass_then_fails(locked, monkeypatch):
    delete_binding(locked)
    monkeypatch.setattr("extensions.reconcile.passes.choose_target", lambda run: 1 / 0)
    assert (locked.run_pass().reason, lock_status(locked.extension).state) == ("InternalError", "Pending")
