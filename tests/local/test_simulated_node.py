"""Only the node is simulated: scheduling, endpoints and all else are the real controllers' work."""

import uuid
from ipaddress import ip_address, ip_network

import pytest

from controlplane.local.sandbox import kubelet
from controlplane.local.sandbox.addresses import NODE, NODE_IP, POD_NETWORK
from tests.support import until
from tests.support.admission import dead_webhook, in_force
from tests.support.bundles import config_map, manifest, service, workload

CONTAINER = {"name": "main", "image": "example.invalid/main"}


class Namespace:
    def __init__(self, kube):
        self.kube, self.name = kube, f"node-{uuid.uuid4().hex[:8]}"
        kube.apply(manifest("v1", "Namespace", self.name))
        until(lambda: kube.get("v1", "ServiceAccount", "default", self.name), "the namespace's account")

    def add_pod(self, name, **spec):
        self.kube.apply(manifest("v1", "Pod", name, self.name, spec={"containers": [CONTAINER], **spec}))

    def status(self, name):
        return self.kube.get("v1", "Pod", name, self.name)["status"]

    def report(self, name, **status):
        self.kube.call("PATCH", self.kube.path("v1", "Pod", name, self.name) + "/status", {"status": status})

    def condition(self, name, kind):
        return next((each for each in self.status(name).get("conditions", []) if each["type"] == kind), {})

    def ready(self, name):
        until(lambda: self.condition(name, "Ready").get("status") == "True", f"{name} to be ready")
        return self.status(name)


@pytest.fixture
def here(kube):
    return Namespace(kube)


@pytest.fixture
def served():
    return workload(container={"ports": [{"name": "https", "containerPort": 8443}]})


def front(name):
    return service(name, selector={"app": "operator"}, ports=[{"port": 443, "targetPort": "https"}])


def test_a_daemon_set_becomes_ready_with_a_pod_on_the_node(operator, kube):
    daemons = workload("DaemonSet")
    daemons["spec"]["template"]["spec"] |= {"nodeSelector": {"kubernetes.io/os": "linux"}, "hostNetwork": True}

    operator.ship(daemons)

    (pod,) = kube.list("v1", "Pod", operator.namespace)
    assert (pod["spec"]["nodeName"], pod["status"]["podIP"]) == (NODE, NODE_IP)


def test_a_webhook_of_a_simulated_pod_is_named_with_the_cause(operator, served):
    operator.ship(served, front("hook"))
    with in_force(operator, dead_webhook(operator, "configmaps"), refuses=config_map()):
        operator.offer(served, front("hook"), config_map())

        until(lambda: kubelet.NO_ANSWER in operator.run_pass().message, "the status to give the cause")

        assert operator.extension.state != "Ready"


def test_an_api_service_of_a_simulated_pod_is_named_with_the_cause(operator, served):
    spec = {"group": operator.group, "version": "v1", "groupPriorityMinimum": 100, "versionPriority": 100}
    spec |= {"service": {"namespace": operator.namespace, "name": "api"}, "insecureSkipTLSVerify": True}
    api = manifest("apiregistration.k8s.io/v1", "APIService", f"v1.{operator.group}", spec=spec)
    try:
        operator.offer(served, front("api"), api)

        until(lambda: kubelet.NO_ANSWER in operator.run_pass().message, "the status to give the cause")

        assert operator.extension.state != "Ready"
    finally:  # an unavailable API holds up the deletion of every namespace
        operator.kube.delete(api["apiVersion"], "APIService", api["metadata"]["name"])


def test_asking_for_a_log_gives_the_cause(here, kube):
    here.add_pod("quiet")
    here.ready("quiet")

    assert kubelet.NO_ANSWER in kube.request("GET", kube.path("v1", "Pod", "quiet", here.name) + "/log")[1]["message"]


def test_a_pod_that_fits_no_node_stays_pending(here):
    here.add_pod("picky", nodeSelector={"example.com/accelerator": "large"})
    until(lambda: here.condition("picky", "PodScheduled").get("reason") == "Unschedulable", "the scheduler")
    here.add_pod("later")
    here.ready("later")

    assert here.status("picky")["phase"] == "Pending"


def test_init_containers_have_ended_and_sidecars_run(here):
    first, sidecar = CONTAINER | {"name": "first"}, CONTAINER | {"name": "sidecar", "restartPolicy": "Always"}
    here.add_pod("prepared", initContainers=[first, sidecar])

    states = {each["name"]: list(each["state"]) for each in here.ready("prepared")["initContainerStatuses"]}

    assert states == {"first": ["terminated"], "sidecar": ["running"]}


def test_a_pod_is_not_ready_before_its_gate_opens(here):
    here.add_pod("gated", readinessGates=[{"conditionType": "example.com/registered"}])
    until(lambda: here.status("gated")["phase"] == "Running", "the pod to run")
    assert here.condition("gated", "Ready")["status"] == "False"

    here.report("gated", conditions=[{"type": "example.com/registered", "status": "True"}])

    here.ready("gated")


def test_addresses_stay_unique_when_the_kubelet_restarts(here, kube):
    here.add_pod("before")
    before = here.ready("before")["podIP"]

    kube.restart_kubelet()
    here.add_pod("after")

    assert ip_address(here.ready("after")["podIP"]) in ip_network(POD_NETWORK)
    assert here.status("before")["podIP"] == before
    given = [pod["status"].get("podIP") for pod in kube.list("v1", "Pod") if not pod["spec"].get("hostNetwork")]
    assert len(set(filter(None, given))) == len(list(filter(None, given)))


def test_a_pod_that_an_earlier_release_ran_on_no_node_is_placed_and_gets_an_address(here, kube):
    here.add_pod("old", schedulingGates=[{"name": "example.com/upgrade"}])
    here.report("old", **kubelet.started(kube.get("v1", "Pod", "old", here.name)))

    kube.patch("v1", "Pod", "old", here.name, {"spec": {"schedulingGates": None}})

    until(lambda: here.status("old").get("podIP"), "an address")
    assert here.ready("old")["phase"] == "Running"


def test_a_pod_that_a_real_node_left_failing_runs_again_at_its_address(here):
    here.add_pod("crashed")
    earlier = here.ready("crashed")
    waiting = earlier["containerStatuses"][0] | {"ready": False, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}

    here.report("crashed", conditions=[{"type": "Ready", "status": "False"}], containerStatuses=[waiting])

    status = here.ready("crashed")
    assert (status["podIP"], list(status["containerStatuses"][0]["state"])) == (earlier["podIP"], ["running"])


def test_a_job_that_replaces_only_failed_pods_sees_a_deleted_one_fail(here, kube):
    held = {"annotations": {kubelet.SIMULATE: "false"}}
    template = {"metadata": held, "spec": {"containers": [CONTAINER], "restartPolicy": "Never"}}
    spec = {"template": template, "podReplacementPolicy": "Failed", "backoffLimit": 0}
    kube.apply(manifest("batch/v1", "Job", "chore", here.name, spec=spec))
    (pod,) = until(lambda: [pod for pod in kube.list("v1", "Pod", here.name) if "nodeName" in pod["spec"]], "its pod")

    kube.delete("v1", "Pod", pod["metadata"]["name"], here.name)

    until(lambda: kube.get("batch/v1", "Job", "chore", here.name)["status"].get("failed"), "the Job to fail")
    until(lambda: not kube.list("v1", "Pod", here.name), "the pod to go")


@pytest.mark.parametrize(
    "left",
    [
        {"conditions": [{"type": "Ready", "status": "Unknown", "reason": "NodeStatusUnknown"}]},
        {"nodeInfo": {"containerRuntimeVersion": "containerd://1.6.0"}, "allocatable": {"pods": "110"}},
    ],
    ids=["given up", "real"],
)
def test_the_next_heartbeat_takes_the_node_back(kube, left):
    kube.call("PATCH", f"{kubelet.NODE_PATH}/status", {"status": left})

    kubelet.heartbeat(kube)

    status = kube.get("v1", "Node", NODE)["status"]
    assert status["allocatable"] == kubelet.CAPACITY
    assert [(each["type"], each["status"]) for each in status["conditions"]] == [("Ready", "True")]
    assert kube.get("coordination.k8s.io/v1", "Lease", NODE, "kube-node-lease")["spec"]["holderIdentity"] == NODE
