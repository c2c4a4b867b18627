"""Ready means that what was declared is stored, and that its controllers are content with it."""

from importlib import import_module

import pytest
from django.apps import apps

from controlplane.local.sandbox.kubelet import SIMULATE
from extensions.manifests.objects import ObjectKey
from extensions.reconcile.health import judge
from tests.support.bundles import claim, config_map, crd, manifest, pod, workload


def condition(kind, status, **more):
    return {"conditions": [{"type": kind, "status": status, **more}]}


def left_pending(shipped):
    return shipped | {"metadata": shipped["metadata"] | {"annotations": {SIMULATE: "false"}}}


@pytest.fixture
def widget(operator):
    return manifest(f"{operator.group}/v1", "Widget", "main", spec={"size": 1})


def report(operator, widget, status):
    operator.kube.patch(widget["apiVersion"], "Widget", "main", operator.namespace, {"status": status}, "operator")


@pytest.mark.parametrize(
    ("status", "health"),
    [
        (None, "Healthy"),
        (condition("Ready", "True"), "Healthy"),
        (condition("Ready", "False"), "Progressing"),
        (condition("Ready", "Unknown"), "Progressing"),
        (condition("Reconciling", "True"), "Progressing"),
        (condition("Stalled", "True"), "Failing"),
        (condition("Stalled", "False"), "Healthy"),
        (condition("Ready", "True") | {"observedGeneration": 1}, "Progressing"),
        (condition("Ready", "True", observedGeneration=1), "Progressing"),
        (condition("Stalled", "True") | {"observedGeneration": 1}, "Progressing"),
        ({"observedGeneration": -1}, "Progressing"),
        ({"observedGeneration": 0}, "Progressing"),
        (condition("Ready", "True", observedGeneration=0), "Healthy"),
        ("running", "Healthy"),
        ({"conditions": ["Ready"], "observedGeneration": "abc"}, "Healthy"),
        ({"conditions": {"Ready": "False"}}, "Healthy"),
    ],
)
def test_a_custom_resource_is_judged_by_the_conventions_of_kstatus(status, health):
    live = {"metadata": {"generation": 2}, "status": status}
    assert judge(ObjectKey("example.com", "Widget", "", "main"), live).health == health


def test_a_failed_custom_resource_is_named_with_its_reason_until_it_recovers(operator, widget):
    operator.ship(crd(group=operator.group), widget)
    report(operator, widget, condition("Ready", "False", reason="NoLicence"))
    assert "Ready is False: NoLicence" in operator.reach("Unhealthy").message
    report(operator, widget, condition("Ready", "True"))
    assert operator.run_pass().reason == "Healthy"


def test_an_exempt_object_is_mentioned_and_holds_nothing_up(operator, widget):
    operator.ship(crd(group=operator.group), widget, health={"ignore": [{"kind": "Widget", "name": "main"}]})
    report(operator, widget, condition("Stalled", "True"))
    extension = operator.run_pass()
    assert extension.state == "Ready"
    assert "exempt from health checks" in extension.message


def test_a_pod_is_healthy_once_it_is_ready(operator):
    assert "helper: it is not Ready yet" in operator.offer(left_pending(pod())).reach("RollingOut").message
    operator.ship(pod())


def test_a_claim_that_gets_no_volume_holds_the_rollout(operator):
    assert "not bound" in operator.offer(left_pending(claim())).reach("RollingOut").message


@pytest.mark.parametrize("ships_class", [False, True])
def test_a_claim_that_waits_for_its_first_consumer_is_no_fault(operator, kube, ships_class):
    fields = {"provisioner": "example.com/disks", "volumeBindingMode": "WaitForFirstConsumer"}
    lazy = manifest("storage.k8s.io/v1", "StorageClass", operator.name, **fields)
    waiting = left_pending(claim(storageClassName=operator.name))
    if not ships_class:
        kube.apply(lazy)
    operator.ship(waiting, *[lazy] * ships_class)
    assert "when a pod first uses it" in operator.extension.message

    asked = {"metadata": {"annotations": {"volume.kubernetes.io/selected-node": "node-1"}}}
    kube.patch("v1", "PersistentVolumeClaim", "data", operator.namespace, asked)
    assert "not bound" in operator.reach("Unhealthy").message


def test_a_field_that_the_api_server_accepts_and_drops_is_not_ready(operator):
    # Its feature gate is off, so the API server clears it without a word.
    gated = workload(container={"lifecycle": {"stopSignal": "SIGUSR1"}})
    gated["spec"]["template"]["spec"]["os"] = {"name": "linux"}
    message = operator.offer(gated).reach("WriteIgnored").message
    assert "/spec/template/spec/containers/manager/lifecycle" in message
    writes = operator.writes()
    assert operator.run_pass().reason == "WriteIgnored"
    assert operator.writes() == writes
    operator.ship(workload())


def test_what_the_api_server_only_spells_otherwise_is_stored(operator):
    resources = {"requests": {"cpu": 0.5, "memory": "1024Mi"}}
    extension = operator.ship(workload(container={"resources": resources, "stdin": False, "args": []})).extension
    assert not extension.inventory.get().unstored_fields


def test_verdicts_from_before_the_conventions_were_read_are_made_again(operator, widget):
    report(operator.ship(crd(group=operator.group), widget, config_map()), widget, condition("Stalled", "True"))
    operator.run_pass().inventory.update(health="Healthy")
    assert operator.run_pass().reason == "Healthy"
    import_module("extensions.migrations.0005_inventory_of_refusals").judge_again(apps, None)
    assert [item.kind for item in operator.extension.inventory.filter(resource_version="")] == ["Widget"]
    assert operator.run_pass().reason == "Unhealthy"
