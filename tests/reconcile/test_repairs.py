"""Repairs and upgrades that a plain server-side apply would refuse for ever, or would get wrong."""

import pytest

from extensions.actions.pausing import freeze, lift_freeze, pause_extension, resume_extension
from extensions.manifests.live.foreign_fields import AKS_EXEMPTIONS
from tests.support import until
from tests.support.admission import dead_webhook, in_force, is_admitted, policy
from tests.support.bundles import claim, config_map, crd, manifest, plain_files, service, workload

SECOND = "example.com/widgets:2"


def container(live):
    return live["spec"]["template"]["spec"]["containers"][0]


def edit_settings(operator):
    operator.edit(config_map(), lambda live: live["data"].update(level="debug"))


def test_an_edited_port_is_repaired_and_an_added_one_stays(operator):
    def edit(live):
        live["spec"]["ports"][0]["port"] = 9999
        live["spec"]["ports"].append({"name": "debug", "port": 6060})

    before = operator.ship(service()).live(service())
    operator.edit(service(), edit)
    assert operator.run_pass().reason == "Healthy"
    live = operator.live(service())
    assert {port["name"]: port["port"] for port in live["spec"]["ports"]} == {"https": 443, "debug": 6060}
    assert live["spec"]["clusterIP"] == before["spec"]["clusterIP"]


PROBED = {"livenessProbe": {"httpGet": {"path": "/", "port": 80}}}
EXECUTED = {"livenessProbe": {"exec": {"command": ["true"]}}}
REFERRED = {"name": "LEVEL", "valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}


@pytest.mark.parametrize(
    ("declared", "edited"),
    [
        ({"ports": [{"name": "web", "containerPort": 80}]}, {"ports": [{"name": "web", "containerPort": 81}]}),
        (PROBED, EXECUTED),
        ({"env": [{"name": "LEVEL", "value": "info"}]}, {"env": [REFERRED]}),
    ],
)
def test_a_field_that_was_swapped_for_one_that_excludes_it_is_repaired_in_place(operator, declared, edited):
    before = operator.ship(workload(container=declared)).live(workload())
    operator.edit(workload(), lambda live: container(live).update(edited))
    operator.reach("Healthy")
    assert container(operator.live(workload())) == container(before)
    assert operator.uid(workload()) == before["metadata"]["uid"]
    writes = operator.writes()
    operator.run_pass()
    assert operator.writes() == writes


def test_an_upgrade_changes_a_strategy_whose_defaults_are_in_the_way(operator):
    uid = operator.ship(workload()).uid(workload())
    operator.edit(workload(), lambda live: live["metadata"].setdefault("annotations", {}).update(note="mine"))
    live = operator.ship(workload(strategy={"type": "Recreate"})).live(workload())
    assert (live["spec"]["strategy"], live["metadata"]["uid"]) == ({"type": "Recreate"}, uid)
    assert live["metadata"]["annotations"]["note"] == "mine"
    assert "/spec/strategy/rollingUpdate" in operator.events("FieldsDropped")[0].message
    assert operator.ship(workload()).live(workload())["spec"]["strategy"]["type"] == "RollingUpdate"


def test_a_field_that_an_upgrade_drops_goes_although_someone_else_has_applied_it_too(operator, kube):
    operator.ship(config_map(level="info", old="yes"))
    kube.apply(config_map(namespace=operator.namespace, old="yes", theirs="yes"), manager="kubectl")
    assert operator.ship(config_map()).live(config_map())["data"] == {"level": "info", "theirs": "yes"}


def test_a_service_account_that_an_upgrade_drops_does_not_come_back_by_its_alias(operator):
    account, named = manifest("v1", "ServiceAccount", "runner"), workload()
    named["spec"]["template"]["spec"]["serviceAccountName"] = "runner"
    operator.ship(account, named).ship(account, workload())
    assert "serviceAccountName" not in operator.live(workload())["spec"]["template"]["spec"]


def test_a_custom_resource_can_be_changed_after_a_version_that_wrote_it_is_dropped(operator, kube):
    def widget(version, **fields):
        return manifest(f"{operator.group}/{version}", "Widget", "main", operator.namespace, **fields)

    two = crd(group=operator.group)
    two["spec"]["versions"].append(two["spec"]["versions"][0] | {"name": "v1beta1", "storage": False})
    operator.ship(two, widget("v1beta1", spec={"size": 1}))
    kube.apply(widget("v1beta1", spec={"colour": "red"}), manager="operator")
    for size in (2, 3):
        operator.ship(crd(group=operator.group), widget("v1", spec={"size": size}))
        until(lambda: not kube.path(f"{operator.group}/v1beta1", "Widget"), "v1beta1 to go")
        assert operator.live(widget("v1"))["spec"] == {"size": size, "colour": "red"}


def test_a_refused_repair_is_named_and_holds_back_no_other(operator, kube):
    edit_settings(operator.ship(config_map(), service()))
    with in_force(operator, *policy(operator, "configmaps", "false"), refuses=config_map("new")):
        kube.delete("v1", "Service", "front", operator.namespace)
        extension = operator.run_pass()
        assert (extension.state, extension.reason) == ("Degraded", "RepairRefused")
        assert "settings" in extension.message
        assert "house rules" in extension.message
        assert operator.live(service())
    operator.reach("Healthy")
    assert operator.live(config_map())["data"] == {"level": "info"}


def test_an_operator_comes_back_although_its_own_dead_webhook_refuses_another_repair(operator, kube):
    operator.ship(config_map(), service("hook"), workload(), dead_webhook(operator, "configmaps"))
    until(lambda: not is_admitted(operator, config_map("new")), "the webhook to take effect")
    edit_settings(operator)
    kube.delete("apps/v1", "Deployment", "operator", operator.namespace)
    operator.run_pass()
    assert operator.live(workload())


def test_an_upgrade_reaches_the_operator_although_its_own_dead_webhook_refuses_another_change(operator):
    hook = service("hook"), dead_webhook(operator, "configmaps")
    operator.ship(config_map(), workload(), *hook)
    until(lambda: not is_admitted(operator, config_map("new")), "the webhook to take effect")
    operator.offer(config_map(level="debug"), workload(image=SECOND), *hook).reach("RolloutStuck")
    assert container(operator.live(workload()))["image"] == SECOND


def test_another_partys_dead_webhook_is_no_trouble_of_the_clusters(operator):
    edit_settings(operator.ship(config_map()))
    with in_force(operator, dead_webhook(operator, "configmaps"), refuses=config_map("new")):
        extension = operator.run_pass()
    assert (extension.reason, extension.cluster.retry_at) == ("RepairRefused", None)
    assert "failed calling webhook" in extension.message


def test_a_blank_that_the_operator_filled_outlasts_repairs_and_upgrades(operator):
    def secret(mode):
        return manifest("v1", "Secret", "serving", data={"certificate": "", "mode": mode})

    operator.ship(secret("b25l"))
    operator.edit(secret(""), lambda live: live["data"].update(certificate="a2VlcA=="), manager="operator")
    assert not operator.run_pass().drifts.exists()
    operator.edit(secret(""), lambda live: live["data"].update(mode="bGF4"))
    operator.run_pass()
    assert operator.live(secret(""))["data"] == {"certificate": "a2VlcA==", "mode": "b25l"}
    assert operator.ship(secret("dHdv")).live(secret(""))["data"] == {"certificate": "a2VlcA==", "mode": "dHdv"}


def test_blanks_that_are_filled_inside_an_atomic_list_stay_until_a_value_is_declared(operator):
    def widget(name="b", token=""):
        spec = {"peers": [], "endpoints": [{"name": "a", "token": token}, {"name": name}]}
        return manifest(f"{operator.group}/v1", "Widget", "main", spec=spec)

    def fill(live):
        live["spec"]["peers"], live["spec"]["endpoints"][0]["token"] = ["x"], "filled"

    def after(wanted):
        spec = operator.ship(crd(group=operator.group), wanted).live(wanted)["spec"]
        return spec["peers"], spec["endpoints"][0]["token"]

    after(widget())
    operator.edit(widget(), fill, manager="operator")
    assert not operator.run_pass().drifts.exists()
    assert after(widget("c")) == after(widget("d")) == (["x"], "filled")
    assert after(widget(token="declared")) == (["x"], "declared")
    assert after(widget()) == (["x"], "")


def test_a_blank_that_was_filled_by_way_of_string_data_stays(operator, kube):
    def secret(mode):
        return manifest("v1", "Secret", "serving", data={"token": "", "mode": mode})

    operator.ship(secret("b25l"))
    kube.apply(
        manifest("v1", "Secret", "serving", operator.namespace, stringData={"token": "keep"}), manager="operator"
    )
    assert operator.ship(secret("dHdv")).live(secret(""))["data"]["token"] == "a2VlcA=="


def test_a_claim_that_was_expanded_stays_so_and_is_named(operator, kube):
    fields = {"provisioner": "example.com/disks", "allowVolumeExpansion": True}
    kube.apply(manifest("storage.k8s.io/v1", "StorageClass", operator.name, **fields))
    operator.ship(claim(storageClassName=operator.name))
    until(lambda: operator.live(claim())["status"]["phase"] == "Bound", "a volume")
    operator.edit(claim(), lambda live: live["spec"].update(resources={"requests": {"storage": "5Gi"}}))
    assert "grown from 1Gi to 5Gi" in operator.reach("Healthy").message
    assert operator.live(claim())["spec"]["resources"]["requests"] == {"storage": "5Gi"}


@pytest.mark.parametrize(("term", "is_drift"), [(AKS_EXEMPTIONS[2], False), ({"key": "a", "operator": "Exists"}, True)])
def test_only_what_aks_adds_to_a_webhooks_selector_is_left(operator, term, is_drift):
    hook = dead_webhook(operator, "secrets")
    operator.ship(hook)
    operator.edit(hook, lambda live: live["webhooks"][0]["namespaceSelector"].update(matchExpressions=[term]))
    assert operator.run_pass().drifts.exists() == is_drift
    assert ("matchExpressions" not in operator.live(hook)["webhooks"][0]["namespaceSelector"]) == is_drift


@pytest.mark.parametrize("is_frozen", [False, True])
def test_drift_from_a_pause_is_recorded_before_a_waiting_change_overwrites_it(operator, administrator, is_frozen):
    operator.ship(config_map())
    frozen = (
        freeze(administrator, operator.cluster) if is_frozen else pause_extension(administrator, operator.extension)
    )
    edit_settings(operator)
    operator.declare(files=plain_files(config_map(level="warning")))
    lift_freeze(administrator, frozen) if is_frozen else resume_extension(administrator, operator.extension)
    drift = operator.approve().reach("Healthy").drifts.get()
    assert (drift.changes, drift.repaired) == ([{"path": "/data/level", "from": '"info"', "to": '"debug"'}], True)
    assert operator.live(config_map())["data"] == {"level": "warning"}
