"""Whether a live object has done what it was asked to, by the conventions of kstatus."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from extensions.manifests.live.conditions import condition_of
from extensions.manifests.objects import Manifest, ObjectKey, group_of
from extensions.manifests.paths import value_at
from extensions.manifests.schemas.builtin import table
from extensions.models import Health


class HealthVerdict(NamedTuple):
    health: Health
    message: str = ""


HEALTHY = HealthVerdict(Health.HEALTHY)
UNSEEN = HealthVerdict(Health.PROGRESSING, "its controller has not seen the change yet")
LONGEST_MESSAGE = 500


def has_probe(key: ObjectKey) -> bool:
    return bool(_probe_of(key))


def judge(key: ObjectKey, live: Manifest) -> HealthVerdict:
    if "deletionTimestamp" in live["metadata"]:
        return HealthVerdict(Health.FAILING, "it is being deleted")
    probe = _probe_of(key)
    return probe(live) if probe else HEALTHY


def is_past_its_deadline(workload: Manifest) -> bool:
    """By its own controller's word, about its present spec."""
    condition = condition_of(workload, "Progressing")
    is_late = (condition.get("status"), condition.get("reason")) == ("False", "ProgressDeadlineExceeded")
    return is_late and not _is_behind(workload, workload["status"])


def _probe_of(key: ObjectKey) -> Callable[[Manifest], HealthVerdict] | None:
    return PROBES.get((key.group, key.kind)) or (None if key.group in _built_in_groups() else _by_convention)


@cache
def _built_in_groups() -> frozenset[str]:
    return frozenset(group_of(kind.partition(" ")[0]) for kind in table()["kinds"])


def _is_behind(live: Manifest, observer: Any) -> bool:
    """A condition with generation 0 gives none. In the status, 0 or -1 is a default that no controller has replaced."""
    seen = value_at(observer, ("observedGeneration",))
    is_given = isinstance(seen, int) and (seen != 0 or observer is live.get("status"))
    return is_given and seen < live["metadata"].get("generation", 0)


def _by_convention(live: Manifest) -> HealthVerdict:
    """An object that reports nothing counts as healthy, since it may have no controller."""
    if _is_behind(live, live.get("status")) or _is_behind(live, condition_of(live, "Ready")):
        return UNSEEN
    for kind, bad, health in (
        ("Stalled", ("True",), Health.FAILING),
        ("Reconciling", ("True",), Health.PROGRESSING),
        ("Ready", ("False", "Unknown"), Health.PROGRESSING),
    ):
        if str((condition := condition_of(live, kind)).get("status")) in bad:
            why = "".join(f": {condition[field]}" for field in ("reason", "message") if condition.get(field))
            return HealthVerdict(health, f"{kind} is {condition['status']}{why}"[:LONGEST_MESSAGE])
    return HEALTHY


def _awaiting(kind: str) -> Callable[[Manifest], HealthVerdict]:
    def probe(live: Manifest) -> HealthVerdict:
        condition = condition_of(live, kind)
        if condition.get("status") == "True":
            return UNSEEN if _is_behind(live, condition) else HEALTHY
        return HealthVerdict(Health.PROGRESSING, condition.get("message") or f"it is not {kind} yet")

    return probe


def _crd(live: Manifest) -> HealthVerdict:
    if (names := condition_of(live, "NamesAccepted")).get("status") == "False":
        return HealthVerdict(Health.FAILING, names.get("message", ""))
    return _awaiting("Established")(live)


def _rollout(live: Manifest, *, wanted: int, updated: int, available: int, total: int) -> HealthVerdict:
    # A workload stays Available in mid-rollout, so the counts decide.
    if (live.get("status") or {}).get("observedGeneration", 0) < live["metadata"]["generation"]:
        return UNSEEN
    if updated < wanted:
        return HealthVerdict(Health.PROGRESSING, f"{updated} of {wanted} pods are updated")
    if available < wanted:
        return HealthVerdict(Health.PROGRESSING, f"{available} of {wanted} pods are available")
    if total > updated:
        return HealthVerdict(Health.PROGRESSING, f"{total - updated} old pods are still there")
    return HEALTHY


def _replicated(live: Manifest) -> HealthVerdict:
    status, wanted = live.get("status") or {}, live["spec"].get("replicas", 1)
    total = status.get("replicas", 0)
    verdict = _rollout(
        live,
        wanted=wanted,
        updated=status.get("updatedReplicas", 0) if _updates_itself(live) else total,
        available=status.get("availableReplicas", 0),
        total=total,
    )
    if verdict == HEALTHY or status.get("observedGeneration") != live["metadata"]["generation"]:
        return verdict
    for kind, bad in (("ReplicaFailure", "True"), ("Progressing", "False")):
        if (condition := condition_of(live, kind)).get("status") == bad:
            return HealthVerdict(Health.FAILING, condition.get("message") or condition.get("reason") or verdict.message)
    return verdict


def _daemon_set(live: Manifest) -> HealthVerdict:
    status = live.get("status") or {}
    wanted = status.get("desiredNumberScheduled", 0)
    updated = status.get("updatedNumberScheduled", 0) if _updates_itself(live) else wanted
    return _rollout(live, wanted=wanted, updated=updated, available=status.get("numberAvailable", 0), total=updated)


def _updates_itself(live: Manifest) -> bool:
    if live["kind"] in ("ReplicaSet", "ReplicationController"):
        return False
    strategy = live["spec"].get("updateStrategy") or {}
    return strategy.get("type") != "OnDelete" and not (strategy.get("rollingUpdate") or {}).get("partition")


def _job(live: Manifest) -> HealthVerdict:
    if (failed := condition_of(live, "Failed")).get("status") == "True":
        return HealthVerdict(Health.FAILING, failed.get("message", "it failed"))
    return HEALTHY if live["spec"].get("suspend") else _awaiting("Complete")(live)


def _pod(live: Manifest) -> HealthVerdict:
    status = live.get("status") or {}
    if status.get("phase") == "Failed":
        return HealthVerdict(Health.FAILING, status.get("reason") or "it failed")
    return HEALTHY if status.get("phase") == "Succeeded" else _awaiting("Ready")(live)


def _claim(live: Manifest) -> HealthVerdict:
    phase = value_at(live, ("status", "phase"))
    if phase == "Lost":
        return HealthVerdict(Health.FAILING, "its volume is lost")
    return HEALTHY if phase == "Bound" else HealthVerdict(Health.PROGRESSING, "it is not bound to a volume yet")


def _volume(live: Manifest) -> HealthVerdict:
    status = live.get("status") or {}
    return (
        HealthVerdict(Health.FAILING, status.get("message", "it failed"))
        if status.get("phase") == "Failed"
        else HEALTHY
    )


PROBES: dict[tuple[str, str], Callable[[Manifest], HealthVerdict]] = {
    ("", "PersistentVolume"): _volume,
    ("", "PersistentVolumeClaim"): _claim,
    ("", "Pod"): _pod,
    ("", "ReplicationController"): _replicated,
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _crd,
    ("apiregistration.k8s.io", "APIService"): _awaiting("Available"),
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "Deployment"): _replicated,
    ("apps", "ReplicaSet"): _replicated,
    ("apps", "StatefulSet"): _replicated,
    ("batch", "Job"): _job,
    ("cert-manager.io", "Certificate"): _awaiting("Ready"),
    ("cert-manager.io", "Issuer"): _awaiting("Ready"),
}
