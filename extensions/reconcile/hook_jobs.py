"""How a hook's Job or Pod has ended, and why."""

from collections.abc import Iterator
from contextlib import suppress

from extensions.apply.deletion import pods_with
from extensions.kube.errors import ForbiddenError, ObstructedError
from extensions.kube.installer import InstallerClient
from extensions.manifests.objects import Manifest
from extensions.models import Health
from extensions.reconcile.health import HealthVerdict
from extensions.reconcile.pods import troubles_of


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
    found = (f"Pod {pod['metadata']['name']}: {why}" for pod in pods for why in (*_exits(pod), *troubles_of(pod)))
    if "Failed" not in ended:
        return HealthVerdict(Health.PROGRESSING, next(found, ""))
    cause = ": ".join(filter(None, map(ended["Failed"].get, ("reason", "message")))) or "it gives no reason"
    return HealthVerdict(Health.FAILING, f"{cause.rstrip('.')}. {next(found, '')}".strip())


def _exits(pod: Manifest) -> Iterator[str]:
    status = pod.get("status") or {}
    for container in (*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ())):
        if (ended := (container.get("state") or {}).get("terminated") or {}).get("exitCode"):
            yield f"container {container['name']} ended with code {ended['exitCode']} ({ended.get('reason', 'Error')})."
