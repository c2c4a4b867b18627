"""Which pods speak for a workload, under its real controller."""

from datetime import timedelta

from tests.support import until
from tests.support.bundles import crd, manifest, workload
from tests.support.charts import chart_files
from tests.support.pods import await_pod, report_restarts, unattended

BAD, GOOD = "example.com/widgets:bad", "example.com/widgets:good"


def crashing(operator, *others, kind="Deployment"):
    pod = await_pod(operator.offer(unattended(workload(kind, image=BAD)), *others), BAD)
    report_restarts(operator, pod, 2)
    assert "CrashLoopBackOff" in operator.reach("RolloutStuck").message
    return pod


def test_a_pod_that_is_ready_between_two_crashes_is_not_taken_for_installed(operator):
    pod = crashing(operator)
    before = operator.extension.message
    report_restarts(operator, pod, 3, is_up=True)
    until(lambda: operator.get("Deployment", "operator", "apps/v1")["status"].get("availableReplicas"), "availability")
    extension = operator.run_pass()
    assert (extension.reason, extension.message, extension.installed_revision) == ("RolloutStuck", before, None)
    assert [event.count for event in operator.events("RolloutStuck")] == [1]


def test_a_new_revision_is_not_blamed_for_the_pod_that_it_is_to_replace(operator):
    old = crashing(operator)
    await_pod(operator.offer(unattended(workload(image=GOOD))), GOOD)
    assert operator.reach("RollingOut").message.endswith("0 of 1 pods are available")
    assert "deletionTimestamp" not in operator.live(old)["metadata"]


def test_a_pod_on_its_way_out_is_not_blamed(operator, kube):
    name = crashing(operator)["metadata"]["name"]
    kube.patch("v1", "Pod", name, operator.namespace, {"metadata": {"finalizers": ["example.com/slow"]}})
    kube.delete("v1", "Pod", name, operator.namespace)
    assert name not in operator.reach("RollingOut").message


def test_a_workload_is_not_blamed_for_the_pods_of_another_with_its_labels(operator):
    crashing(operator, unattended(workload("StatefulSet", "store", GOOD, app="operator")))
    assert operator.extension.inventory.get(name="store").health == "Progressing"


def test_a_stateful_set_that_waits_for_a_broken_old_pod_says_to_delete_it(operator, kube):
    crashing(operator, kind="StatefulSet")
    operator.offer(workload("StatefulSet", image=GOOD))
    advice = f"If it cannot recover, delete it with `kubectl delete pod -n {operator.namespace} operator-0`."
    until(lambda: advice in operator.run_pass().message, "the advice")
    kube.delete("v1", "Pod", "operator-0", operator.namespace)
    operator.reach("Healthy")


def test_an_uninstall_that_waits_for_a_finalizer_says_that_the_operator_crashes(operator, kube):
    operator.offer(unattended(workload(image=BAD)), crd(group=operator.group), uninstall="remove-all")
    report_restarts(operator, await_pod(operator, BAD), 2)
    held = manifest(f"{operator.group}/v1", "Widget", "held", operator.namespace)
    held["metadata"]["finalizers"] = ["example.com/cleanup"]
    kube.apply(held)
    operator.remove()
    message = operator.reach("Removing").message
    assert "waits for the finalizers example.com/cleanup" in message
    assert "CrashLoopBackOff" in message


def test_a_workload_or_a_hook_whose_pods_are_refused_says_where_to_read_why(operator, kube, monkeypatch):
    monkeypatch.setattr("extensions.reconcile.diagnosis.TIME_TO_ADMIT", timedelta(seconds=1))
    template = workload()["spec"]["template"]
    template["spec"]["restartPolicy"] = "Never"
    hook = manifest("batch/v1", "Job", "check", spec={"template": template})
    hook["metadata"]["annotations"] = {"helm.sh/hook": "post-install"}
    namespace = manifest("v1", "Namespace", operator.namespace)
    namespace["metadata"]["labels"] = {"pod-security.kubernetes.io/enforce": "restricted"}
    kube.apply(namespace)
    files = chart_files(workload("DaemonSet", "agent"), workload("StatefulSet", "store"), hook)
    operator.declare(files=files).approve().grant()
    names = {"job": "check", "daemonset": "agent", "statefulset": "store"}
    steps = [f"`kubectl describe {kind} -n {operator.namespace} {name}`" for kind, name in names.items()]
    until(lambda: all(map(operator.run_pass().message.count, steps)), "each refusal to be named")
