"""What a workload's pods say of why it is not healthy."""

from collections.abc import Iterator

from extensions.apply.deletion import pods_with
from extensions.kube.errors import ForbiddenError, ObstructedError
from extensions.kube.installer import InstallerClient
from extensions.manifests.contents import pod_template
from extensions.manifests.objects import Manifest

ORDINARY_WAITS = ("ContainerCreating", "PodInitializing")


def pod_trouble(installer: InstallerClient, workload: Manifest) -> str:
    """The first trouble found. Empty where there is none, or where the installer may not list pods."""
    if not (labels := ((pod_template(workload) or {}).get("metadata") or {}).get("labels")):
        return ""
    try:
        pods = pods_with(installer, workload["metadata"]["namespace"], labels)
    except (ForbiddenError, ObstructedError):
        return ""
    return next((f"pod {pod['metadata']['name']}: {trouble}" for pod in pods for trouble in troubles_of(pod)), "")


def troubles_of(pod: Manifest) -> Iterator[str]:
    status = pod.get("status") or {}
    for condition in status.get("conditions") or ():
        if condition.get("reason") == "Unschedulable":
            yield f"Unschedulable: {condition.get('message', '')}"
    for container in (*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())):
        waiting = (container.get("state") or {}).get("waiting") or {}
        if waiting.get("reason") not in (None, *ORDINARY_WAITS):
            # The last exit's own message is left out: it is the container's output, which may hold secrets.
            ended = (container.get("lastState") or {}).get("terminated")
            last_exit = f" (last exit: {ended.get('reason', 'Error')}, code {ended['exitCode']})" if ended else ""
            yield f"container {container['name']} is in {waiting['reason']}{last_exit}: {waiting.get('message', '')}"
