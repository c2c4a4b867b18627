"""What a workload's pods say of why it is not healthy."""

from collections.abc import Iterator
from contextlib import suppress

from extensions.apply.deletion import pods_with
from extensions.kube.errors import ForbiddenError, ObstructedError
from extensions.kube.installer import InstallerClient
from extensions.manifests.contents import pod_template
from extensions.manifests.objects import Manifest
from extensions.models import Health
from extensions.reconcile.health import HealthVerdict

ORDINARY_WAITS = ("ContainerCreating", "PodInitializing")


def pod_trouble(installer: InstallerClient, workload: Manifest) -> str:
    """The first trouble found. Empty where there is none, or where the installer may not list pods."""
    if not (labels := ((pod_template(workload) or {}).get("metadata") or {}).get("labels")):
        return ""
    try:
        pods = pods_with(installer, workload["metadata"]["namespace"], labels)
    except (ForbiddenError, ObstructedError):
        return ""
    return next((f"pod {pod['metadata']['name']}: {trouble}" for pod in pods for trouble in _troubles(pod)), "")


def hook_outcome(installer: InstallerClient, live: Manifest) -> HealthVerdict:
    """Of a Job or a Pod that runs to an end: healthy once it has succeeded, and failing once it has given up."""
    status = live.get("status") or {}
    if live["kind"] == "Pod":
        pods, phase = [live], status.get("phase")
        ended = {"Complete" if phase == "Succeeded" else phase: status}
    else:
        pods = []
        ended = {each["type"]: each for each in status.get("conditions") or () if each["status"] == "True"}
    if "Complete" in ended:
        return HealthVerdict(Health.HEALTHY)
    if not pods:
        with suppress(ForbiddenError, ObstructedError):
            pods = pods_with(installer, live["metadata"]["namespace"], live["spec"]["selector"].get("matchLabels", {}))
    found = (f"Pod {pod['metadata']['name']}: {why}" for pod in pods for why in (*_exits(pod), *_troubles(pod)))
    if "Failed" not in ended:
        return HealthVerdict(Health.PROGRESSING, next(found, ""))
    cause = ": ".join(filter(None, map(ended["Failed"].get, ("reason", "message")))) or "it gives no reason"
    return HealthVerdict(Health.FAILING, f"{cause.rstrip('.')}. {next(found, '')}".strip())


def _exits(pod: Manifest) -> Iterator[str]:
    status = pod.get("status") or {}
    for container in (*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())):
        if (ended := (container.get("state") or {}).get("terminated") or {}).get("exitCode"):
            yield f"container {container['name']} ended with code {ended['exitCode']} ({ended.get('reason', 'Error')})."


def _troubles(pod: Manifest) -> Iterator[str]:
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
