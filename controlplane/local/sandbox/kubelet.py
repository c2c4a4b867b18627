"""Stands in for nodes and storage: it reports pods as running and claims as bound. Real controllers do the rest."""

import logging
import sys
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import urllib3

from controlplane.local.sandbox.admin import Administrator, Json, SandboxRefusal

SIMULATE = "sandbox.leastwise.io/simulate"  # "false" leaves a pod or a claim pending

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


def bind(cluster: Administrator, claim: Json) -> None:
    metadata, spec = claim["metadata"], claim["spec"]
    if claim["status"]["phase"] == "Pending" and metadata.get("annotations", {}).get(SIMULATE) != "false":
        path = f"/api/v1/namespaces/{metadata['namespace']}/persistentvolumeclaims/{metadata['name']}/status"
        status = {"phase": "Bound", "accessModes": spec["accessModes"], "capacity": spec["resources"]["requests"]}
        cluster.request("PATCH", f"{path}?fieldManager=storage", {"status": status})


def main(admin_kubeconfig: Path) -> None:
    cluster = Administrator(admin_kubeconfig)
    threading.Thread(target=_play, args=[cluster, "persistentvolumeclaims", bind], daemon=True).start()
    _play(cluster, "pods", simulate)


def _play(cluster: Administrator, plural: str, act: Callable[[Administrator, Json], None]) -> None:
    while True:
        try:
            for found in cluster.follow(f"/api/v1/{plural}"):
                act(cluster, found)
        except (urllib3.exceptions.HTTPError, SandboxRefusal) as error:
            logger.warning("Lost the API server: %s", error)
        time.sleep(0.5)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
