"""Stands in for the kubelet: it reports pods as running, and the real controllers do the rest. No container runs."""

import logging
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import urllib3

from controlplane.local.sandbox.admin import Administrator, Json, Refused

SIMULATE = "sandbox.leastwise.io/simulate"  # "false" leaves a pod pending

logger = logging.getLogger(__name__)


def simulate(cluster: Administrator, pod: Json) -> None:
    metadata = pod["metadata"]
    path = f"/api/v1/namespaces/{metadata['namespace']}/pods/{metadata['name']}"
    # Both requests name the UID, since a StatefulSet's next pod has the same name. A 404 or 409 needs no retry.
    if "deletionTimestamp" in metadata:
        if metadata.get("deletionGracePeriodSeconds"):
            cluster.request("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": metadata["uid"]}})
    elif pod["status"]["phase"] == "Pending" and metadata.get("annotations", {}).get(SIMULATE) != "false":
        patch = {"metadata": {"uid": metadata["uid"]}, "status": started(pod)}
        cluster.request("PATCH", f"{path}/status?fieldManager=kubelet", patch)


def started(pod: Json) -> Json:
    """A pod's status once its containers have started or, if they are meant to end, have ended well."""
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    running = pod["spec"]["restartPolicy"] == "Always"
    state = {"running": {"startedAt": now}} if running else {"terminated": {"exitCode": 0, "reason": "Completed"}}
    conditions = {"PodScheduled": True, "Initialized": True, "ContainersReady": running, "Ready": running}
    report = {"imageID": "", "ready": running, "started": running, "restartCount": 0, "state": state}
    return {
        "phase": "Running" if running else "Succeeded",
        "startTime": now,
        "conditions": [
            {"type": name, "status": str(met), "lastTransitionTime": now} for name, met in conditions.items()
        ],
        "containerStatuses": [{"name": c["name"], "image": c["image"], **report} for c in pod["spec"]["containers"]],
    }


def main(admin_kubeconfig: Path) -> None:
    cluster = Administrator(admin_kubeconfig)
    while True:
        try:
            for pod in cluster.follow("/api/v1/pods"):
                simulate(cluster, pod)
        except (urllib3.exceptions.HTTPError, Refused) as error:
            logger.warning("Lost the API server: %s", error)
        time.sleep(0.5)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
