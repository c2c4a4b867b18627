"""Pods that the sandbox's node leaves alone, so that a test can report on them as a kubelet would."""

from datetime import UTC, datetime

from controlplane.local.sandbox.kubelet import SIMULATE
from tests.support import until

CRASHED = {"terminated": {"exitCode": 1, "reason": "Error"}}
BACKING_OFF = {"waiting": {"reason": "CrashLoopBackOff"}}


def unattended(workload):
    workload["spec"]["template"]["metadata"]["annotations"] = {SIMULATE: "false"}
    return workload


def await_pod(operator, image):
    def found():
        operator.run_pass()
        pods = operator.kube.list("v1", "Pod", operator.namespace)
        return next((pod for pod in pods if pod["spec"]["containers"][0]["image"] == image), None)

    return until(found, f"a pod of {image}")


def report_restarts(operator, pod, restarts, *, is_up=False):
    """Its container has crashed so often, and now waits, or has just been started again."""
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
    state = {"running": {"startedAt": now}} if is_up else BACKING_OFF
    container = {"name": pod["spec"]["containers"][0]["name"], "image": "any", "imageID": "", "ready": is_up}
    status = {
        "phase": "Running",
        "conditions": [{"type": "Ready", "status": str(is_up), "lastTransitionTime": now}],
        "containerStatuses": [container | {"state": state, "lastState": CRASHED, "restartCount": restarts}],
    }
    path = operator.kube.path("v1", "Pod", pod["metadata"]["name"], operator.namespace)
    operator.kube.call("PATCH", f"{path}/status", {"status": status})
