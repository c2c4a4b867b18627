from datetime import timedelta

import pytest
from django.db.models import F

from extensions.actions.pausing import freeze, lift_freeze, pause_extension, request_repair, resume_extension
from extensions.manifests.objects import OWNER_LABEL
from extensions.manifests.yaml import write_documents
from extensions.models import Drift, Event
from extensions.planning.grants import grant_for
from tests.support.bundles import config_map, csv, deployment, manifest

NAME = "widgets-operator"
CONTAINER = "/spec/template/spec/containers/manager"


def edit_settings(operator, level="debug", manager="kubectl-edit"):
    operator.kube.patch("v1", "ConfigMap", "settings", operator.namespace, {"data": {"level": level}}, manager=manager)


def level(operator):
    return operator.get("ConfigMap", "settings")["data"]["level"]


def workload(operator):
    return operator.get("Deployment", NAME, "apps/v1")


def edit_workload(operator, spec, manager="kubectl-patch"):
    operator.kube.apply(manifest("apps/v1", "Deployment", NAME, operator.namespace, spec=spec), manager=manager)


def scale(operator, replicas, manager):
    path = f"/apis/apps/v1/namespaces/{operator.namespace}/deployments/{NAME}/scale?fieldManager={manager}"
    operator.kube.call("PATCH", path, {"spec": {"replicas": replicas}})


def assert_no_drift(operator):
    before = operator.writes()
    operator.reach("Ready")
    assert operator.writes() == before
    assert not operator.extension.drifts.exists()


def test_an_edit_is_stored_as_a_diff_with_its_tool_and_undone(operator):
    edit_settings(operator.install())
    assert operator.run_pass().state == "Ready"
    drift = operator.extension.drifts.get()
    assert drift.changes == [{"path": "/data/level", "from": '"info"', "to": '"debug"'}]
    assert (drift.managers, drift.repaired, level(operator)) == (["kubectl-edit"], True, "info")


def test_a_deletion_and_a_removed_label_are_repaired(operator, kube):
    operator.install()
    kube.delete("v1", "ConfigMap", "settings", operator.namespace)
    kube.patch("v1", "ServiceAccount", NAME, operator.namespace, {"metadata": {"labels": {OWNER_LABEL: None}}})
    drifts = operator.run_pass().drifts
    assert drifts.get(kind="ConfigMap").deleted
    assert drifts.get(kind="ServiceAccount").changes[0]["path"] == "/metadata/labels/leastwise.io~1extension"
    assert level(operator) == "info"
    assert operator.get("ServiceAccount", NAME)["metadata"]["labels"][OWNER_LABEL] == operator.name


def test_what_others_add_to_a_workload_is_named_and_removed(operator):
    before = workload(operator.install())["spec"]
    manager = {
        "name": "manager",
        "env": [{"name": "X", "value": "1"}],
        "volumeMounts": [{"name": "v", "mountPath": "/v"}],
    }
    pod = {"containers": [manager, {"name": "spy", "image": "spy"}], "volumes": [{"name": "v", "emptyDir": {}}]}
    edit_workload(operator, {"template": {"spec": pod}})
    drift = operator.reach("Ready").drifts.get()
    assert {change["path"] for change in drift.changes} == {
        f"{CONTAINER}/env/X",
        f"{CONTAINER}/volumeMounts/~1v",
        "/spec/template/spec/containers/spy",
        "/spec/template/spec/volumes/v",
    }
    assert drift.managers == ["kubectl-patch"]
    assert workload(operator)["spec"] == before


def test_a_secrets_values_are_masked_in_its_drift(operator, kube):
    operator.install(manifest("v1", "Secret", "key", data={"key": "b2xk"}))
    kube.patch("v1", "Secret", "key", operator.namespace, {"data": {"key": "bmV3"}})
    assert operator.run_pass().drifts.get().changes == [{"path": "/data/key", "from": "(hidden)", "to": "(hidden)"}]
    assert "bmV3" not in str(list(Event.objects.values()))


def test_an_autoscaler_is_left_alone_even_by_an_upgrade(operator):
    scale(operator.install(), 3, "kube-controller-manager")
    assert_no_drift(operator)
    operator.declare(csv("2.0.0", deployments=[deployment(image="example.com/widgets:2")]), config_map()).reach("Ready")
    assert workload(operator)["spec"]["replicas"] == 3


@pytest.mark.parametrize("replicas", [0, 2])
def test_a_person_who_scales_is_overruled_even_where_the_bundle_gives_no_number(operator, replicas):
    unnumbered = deployment()
    del unnumbered["spec"]["replicas"]
    scale(operator.install(csv(deployments=[unnumbered])), replicas, "kubectl")
    assert operator.reach("Ready").drifts.get().changes[0]["path"] == "/spec/replicas"
    assert workload(operator)["spec"]["replicas"] == 1


def test_a_restart_and_an_added_pull_secret_are_not_drift(operator, kube):
    operator.install(manifest("v1", "ServiceAccount", NAME, imagePullSecrets=[{"name": "ours"}]))
    edit_workload(operator, {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "now"}}}})
    kube.patch(
        "v1", "ServiceAccount", NAME, operator.namespace, {"imagePullSecrets": [{"name": "ours"}, {"name": "x"}]}
    )
    assert_no_drift(operator)


def test_a_placeholder_authority_is_left_out_and_its_injection_is_not_drift(operator, kube):
    api, kind = "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration"
    client = {"caBundle": "Cg==", "service": {"name": "hooks", "namespace": operator.namespace}}
    webhook = {"name": operator.group, "clientConfig": client, "sideEffects": "None", "admissionReviewVersions": ["v1"]}
    shipped = manifest(api, kind, operator.name, webhooks=[webhook])
    shipped["metadata"]["annotations"] = {"cert-manager.io/inject-ca-from": "a/b"}
    operator.install(files={"all.yaml": write_documents([shipped]).encode()})
    assert "caBundle" not in kube.get(api, kind, operator.name)["webhooks"][0]["clientConfig"]
    injected = [{"name": operator.group, "clientConfig": {"caBundle": "YWJj"}}]
    kube.apply(manifest(api, kind, operator.name, webhooks=injected), manager="cainjector")
    assert_no_drift(operator)


def test_an_edit_after_one_that_was_taken_back_is_still_seen(operator):
    edit_settings(operator.install())
    edit_settings(operator, "info")
    assert_no_drift(operator)
    edit_settings(operator)
    operator.run_pass()
    assert level(operator) == "info"


def test_reported_drift_lasts_as_one_record_until_a_repair_is_requested(operator):
    edit_settings(operator.install(drift={"repair": False}))
    operator.run_pass()
    extension = operator.run_pass()
    assert (extension.state, extension.reason, level(operator)) == ("Degraded", "Drifted", "debug")
    assert "by kubectl-edit at /data/level" in extension.message
    request_repair(operator.administrator, extension)
    assert operator.run_pass().state == "Ready"
    assert extension.drifts.get().repaired
    edit_settings(operator)
    assert operator.run_pass().reason == "Drifted"


def test_with_detection_off_nothing_is_looked_for_and_no_watch_is_granted(operator):
    edit_settings(
        operator.install(csv(rules=[], cluster_rules=[], account="default"), config_map(), drift={"detect": "off"})
    )
    assert_no_drift(operator)
    assert "watch" not in str(grant_for(operator.extension))


def test_a_polled_extension_is_due_after_its_interval(operator):
    extension = operator.install(drift={"detect": "poll", "poll_seconds": 20}).run_pass()
    assert timedelta(seconds=15) < extension.due_at - extension.reconciled_at < timedelta(seconds=21)


def test_an_ignored_path_survives_the_repair_of_another(operator, kube):
    ignore = [{"kind": "ConfigMap", "name": "settings", "paths": ["/data/level"]}]
    edit_settings(operator.install(config_map(level="info", size="1"), drift={"ignore": ignore}))
    assert_no_drift(operator)
    kube.patch("v1", "ConfigMap", "settings", operator.namespace, {"data": {"size": "2"}})
    operator.run_pass()
    assert operator.get("ConfigMap", "settings")["data"] == {"level": "debug", "size": "1"}


def test_an_ignored_object_may_be_deleted(operator, kube):
    operator.install(drift={"ignore": [{"kind": "ConfigMap"}]})
    kube.delete("v1", "ConfigMap", "settings", operator.namespace)
    assert_no_drift(operator)


def test_a_fight_is_named_and_backed_off(operator):
    operator.install()
    for _ in range(6):
        edit_settings(operator, manager="rival-controller")
        extension = operator.run_pass()
    assert (extension.state, extension.reason, level(operator)) == ("Degraded", "Contested", "debug")
    assert "rival-controller" in extension.message
    Drift.objects.update(ended_at=F("ended_at") - timedelta(seconds=6))
    operator.run_pass()
    assert level(operator) == "info"


@pytest.mark.parametrize("scope", ["extension", "cluster", "everything"])
def test_nothing_is_written_while_paused_or_frozen(operator, cluster, administrator, scope):
    operator.install()
    if scope == "extension":
        pause_extension(administrator, operator.extension)
    else:
        frozen = freeze(administrator, cluster if scope == "cluster" else None, note="Incident")
    edit_settings(operator)
    extension = operator.run_pass()
    assert (extension.state, level(operator)) == ("Paused", "debug")
    assert "administrator" in extension.message
    if scope == "extension":
        resume_extension(administrator, extension)
    else:
        lift_freeze(administrator, frozen)
    assert (operator.run_pass().state, level(operator)) == ("Ready", "info")


def test_an_added_variable_is_removed_even_if_it_is_repeated_and_a_password_in_it_is_masked(operator, kube):
    env = [{"name": "DB_PASSWORD", "value": "planted"}] * 2
    pod = {"containers": [{"name": "manager", "image": "example.com/widgets:1", "env": env}]}
    kube.patch("apps/v1", "Deployment", NAME, operator.install().namespace, {"spec": {"template": {"spec": pod}}})
    changes = str(list(operator.reach("Ready").drifts.values_list("changes")))
    assert "DB_PASSWORD" in changes
    assert "planted" not in changes
    assert "env" not in workload(operator)["spec"]["template"]["spec"]["containers"][0]


def test_a_fight_by_deletion_is_backed_off_too(operator, kube, monkeypatch):
    monkeypatch.setattr("extensions.reconcile.drift.FIGHT_ROUNDS_UNNAMED", 2)
    operator.install()
    for _ in range(3):
        kube.delete("v1", "ConfigMap", "settings", operator.namespace)
        extension = operator.run_pass()
    assert "again and again" in extension.message
    assert not operator.get("ConfigMap", "settings")


def test_no_rule_ignores_the_label_that_watches_select(operator, kube):
    operator.install(drift={"ignore": [{"kind": "ConfigMap", "paths": ["/metadata/labels"]}]})
    kube.patch("v1", "ConfigMap", "settings", operator.namespace, {"metadata": {"labels": None}})
    operator.run_pass()
    assert OWNER_LABEL in operator.get("ConfigMap", "settings")["metadata"]["labels"]


def test_reported_drift_does_not_hide_health(operator, kube):
    edit_settings(operator.install(drift={"repair": False}))
    kube.delete("apps/v1", "Deployment", NAME, operator.namespace)
    extension = operator.run_pass()
    assert extension.reason == "Unhealthy"
    assert "/data/level" in extension.message
