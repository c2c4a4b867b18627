"""How a hook's Job or Pod has ended, and why."""

from collections.abc import Iterator

from extensions.kube.installer import InstallerClient
from extensions.manifests.objects import Manifest
from extensions.models import Health
from extensions.reconcile.diagnosis import has_ended, refusal_of, troubles_of
from extensions.reconcile.health import HealthVerdict
from extensions.reconcile.pods import pods_of


def hook_outcome(installer: InstallerClient, live: Manifest) -> HealthVerdict:
    """Of a Job or a Pod that runs to an end: healthy once it has succeeded, and failing once it has given up.

    Until then it has a message only while its latest attempt is in trouble.
    """
    status = live.get("status") or {}
    if live["kind"] == "Pod":
        phase = status.get("phase")
        ended = {"Complete" if phase == "Succeeded" else phase: status}
    else:
        ended = {each["type"]: each for each in status.get("conditions") or () if each["status"] == "True"}
    if "Complete" in ended:
        return HealthVerdict(Health.HEALTHY)
    pods = sorted(pods_of(installer, live), key=lambda pod: pod["metadata"]["creationTimestamp"], reverse=True)
    if "Failed" not in ended:
        active = [pod for pod in pods if not has_ended(pod)]
        return HealthVerdict(Health.PROGRESSING, next(_troubles(active or pods), str(refusal_of(live) or "")))
    cause = ": ".join(filter(None, map(ended["Failed"].get, ("reason", "message")))) or "it gives no reason"
    return HealthVerdict(Health.FAILING, f"{cause.rstrip('.')}. {next(_troubles(pods), '')}".strip())


def _troubles(pods: list[Manifest]) -> Iterator[str]:
    for pod in pods:
        yield from (f"Pod {pod['metadata']['name']}: {each}" for each in troubles_of(pod) if not each.is_early)
