"""A simulated node: it reports the pods that it is given as running, and runs nothing. Real controllers do the rest."""

import errno
import logging
import socket
import sys
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from ipaddress import ip_network
from pathlib import Path

from controlplane.local.sandbox import tunnels
from controlplane.local.sandbox.addresses import NODE, NODE_IP, POD_NETWORK
from controlplane.local.sandbox.admin import FAILURES, Administrator, Json, keep_following
from controlplane.local.supervisor import Service, python

SIMULATE = "sandbox.leastwise.io/simulate"  # "false" leaves a pod or a claim pending
# The API server quotes this in its errors, so it reaches the status of whatever needs a webhook or an APIService.
NO_ANSWER = "The sandbox's pods are simulated, so none can answer; start it with --real-node to run them"

SERVICE = "kubelet"
CAPACITY = {"cpu": "10k", "memory": "100Ti", "ephemeral-storage": "1Pi", "pods": "60k"}
PORT = 10250
HEARTBEAT_SECONDS = 10

PODS = "/api/v1/pods"
NODE_PATH = f"/api/v1/nodes/{NODE}"
ENDED = ("Succeeded", "Failed")

logger = logging.getLogger(__name__)


def service(admin_kubeconfig: Path) -> Service:
    is_ready = partial(takes_pods, Administrator(admin_kubeconfig))
    return Service(SERVICE, python(__name__, admin_kubeconfig), admin_kubeconfig.parent, is_ready=is_ready)


def takes_pods(cluster: Administrator) -> bool:
    """An administrator's own taints do not count, or the sandbox would not start again."""
    node = cluster.attempt("GET", NODE_PATH)
    taints = {taint["key"] for taint in node["spec"].get("taints", [])} if node else set()
    return bool(node) and not taints & {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"}


def register(cluster: Administrator) -> None:
    """Make the Node, or take it over from a real kubelet."""
    version = cluster.call("GET", "/version")
    system, architecture = version["platform"].split("/")
    labels = {"kubernetes.io/hostname": NODE, "kubernetes.io/os": system, "kubernetes.io/arch": architecture}
    ready = {"type": "Ready", "status": "True", "reason": "KubeletReady", "message": "This node is simulated."}
    status = {
        "capacity": CAPACITY,
        "allocatable": CAPACITY,
        "conditions": [ready | dict.fromkeys(("lastHeartbeatTime", "lastTransitionTime"), _now())],
        "addresses": [{"type": "InternalIP", "address": NODE_IP}, {"type": "Hostname", "address": NODE}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": PORT}},
        "nodeInfo": {
            "operatingSystem": system,
            "architecture": architecture,
            "kubeletVersion": version["gitVersion"],
            "containerRuntimeVersion": "simulated",
        },
    }
    cluster.apply({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NODE, "labels": labels}}, "kubelet")
    cluster.call("PATCH", f"{NODE_PATH}/status?fieldManager=kubelet", {"status": status})


def heartbeat(cluster: Administrator) -> None:
    """Renew the Lease, and come back if the Node was deleted, or given up while the machine slept."""
    node = cluster.attempt("GET", NODE_PATH)
    if not node or not _holds(node, "Ready") or node["status"]["nodeInfo"]["containerRuntimeVersion"] != "simulated":
        register(cluster)
    lease = {
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": NODE, "namespace": "kube-node-lease"},
        "spec": {"holderIdentity": NODE, "renewTime": datetime.now(UTC).isoformat(timespec="microseconds")},
    }
    cluster.apply(lease, "kubelet")


def is_held(found: Json) -> bool:
    return bool(found["metadata"].get("annotations", {}).get(SIMULATE) == "false")


class PodAddresses:
    """Hands out the addresses that no pod had when it last looked. Nobody else hands any out."""

    def __init__(self) -> None:
        self._free: Iterator[str] = iter(())

    def take(self, cluster: Administrator) -> str:
        if address := next(self._free, None):
            return address
        taken = {pod["status"].get("podIP") for pod in cluster.call("GET", PODS)["items"]}
        self._free = (host for host in map(str, ip_network(POD_NETWORK).hosts()) if host not in taken)
        return next(self._free)


def simulate(cluster: Administrator, pod: Json, addresses: PodAddresses | None = None) -> None:
    metadata, spec, status = pod["metadata"], pod["spec"], pod["status"]
    if "deletionTimestamp" in metadata:
        _stop(cluster, pod)
    elif "nodeName" in spec and not is_held(pod) and not _is_settled(pod):
        own = status.get("podIP") or (NODE_IP if spec.get("hostNetwork") else None)
        address = own or (addresses or PodAddresses()).take(cluster)
        network = {"podIP": address, "podIPs": [{"ip": address}], "hostIP": NODE_IP, "hostIPs": [{"ip": NODE_IP}]}
        _report(cluster, pod, started(pod) | network)


def started(pod: Json) -> Json:
    """A pod's status once its containers have started or, if they are meant to end, have ended well."""
    now, spec, earlier = _now(), pod["spec"], pod.get("status", {})
    running = spec["restartPolicy"] == "Always"
    met = {"PodScheduled": True, "Initialized": True, "ContainersReady": running, "Ready": _may_be_ready(pod)}
    conditions = [condition for condition in earlier.get("conditions", []) if condition["type"] not in met]
    conditions += [{"type": name, "status": str(holds), "lastTransitionTime": now} for name, holds in met.items()]
    return {
        "phase": "Running" if running else "Succeeded",
        "startTime": earlier.get("startTime", now),
        "conditions": conditions,
        "initContainerStatuses": [
            _container(each, now, running=running and each.get("restartPolicy") == "Always") | {"ready": True}
            for each in spec.get("initContainers", [])
        ],
        "containerStatuses": [_container(each, now, running=running) for each in spec["containers"]],
    }


def _container(container: Json, now: str, *, running: bool) -> Json:
    ended = {"exitCode": 0, "reason": "Completed", "message": "Simulated: nothing ran.", "finishedAt": now}
    return {
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": running,
        "started": running,
        "restartCount": 0,
        "state": {"running": {"startedAt": now}} if running else {"terminated": {"startedAt": now, **ended}},
    }


def _is_settled(pod: Json) -> bool:
    """Not so a running pod that a real node left failing, or that an earlier release gave no address."""
    status = pod["status"]
    is_running = status["phase"] == "Running" and "podIP" in status and pod["spec"]["restartPolicy"] == "Always"
    return status["phase"] in ENDED or (is_running and _holds(pod, "Ready") == _may_be_ready(pod))


def _may_be_ready(pod: Json) -> bool:
    gates = pod["spec"].get("readinessGates", [])
    return pod["spec"]["restartPolicy"] == "Always" and all(_holds(pod, gate["conditionType"]) for gate in gates)


def _holds(found: Json, kind: str) -> bool:
    conditions = found.get("status", {}).get("conditions", [])
    return any(condition["type"] == kind and condition["status"] == "True" for condition in conditions)


def _stop(cluster: Administrator, pod: Json) -> None:
    metadata = pod["metadata"]
    if metadata.get("finalizers") and pod["status"]["phase"] not in ENDED:
        _report(cluster, pod, {"phase": "Failed"})  # a Job may wait for that before it lets go
    elif metadata.get("deletionGracePeriodSeconds"):
        # By UID, since a StatefulSet's next pod has the same name.
        cluster.attempt("DELETE", _path(pod), {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})


def _report(cluster: Administrator, pod: Json, status: Json) -> None:
    """If the pod has changed since, this is dropped, and the watch brings it again."""
    patch = {"metadata": {"resourceVersion": pod["metadata"]["resourceVersion"]}, "status": status}
    cluster.attempt("PATCH", f"{_path(pod)}/status?fieldManager=kubelet", patch)


def _path(pod: Json) -> str:
    return f"/api/v1/namespaces/{pod['metadata']['namespace']}/pods/{pod['metadata']['name']}"


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _refuse(host: str, port: int) -> socket.socket:
    raise OSError(errno.ECONNREFUSED, NO_ANSWER)


def _keep_beating(cluster: Administrator) -> None:
    while True:
        try:
            heartbeat(cluster)
        except FAILURES as error:
            logger.warning("Missed a heartbeat: %s", error)
        time.sleep(HEARTBEAT_SECONDS)


def main(admin_kubeconfig: Path) -> None:
    cluster = Administrator(admin_kubeconfig)
    tunnels.proxy(tunnels.egress_listener(), _refuse)
    threading.Thread(target=_keep_beating, args=[cluster], daemon=True).start()
    keep_following(cluster, PODS, partial(simulate, addresses=PodAddresses()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
