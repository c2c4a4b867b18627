"""Whether a live object has done what it was asked to."""

from collections.abc import Callable
from typing import Any, NamedTuple

from extensions.manifests.identity import Manifest, ObjectKey
from extensions.models import Health


class Verdict(NamedTuple):
    health: Health
    message: str = ""


HEALTHY = Verdict(Health.HEALTHY)


def has_probe(key: ObjectKey) -> bool:
    return (key.group, key.kind) in PROBES


def judge(key: ObjectKey, live: Manifest) -> Verdict:
    if "deletionTimestamp" in live["metadata"]:
        return Verdict(Health.FAILING, "it is being deleted")
    probe = PROBES.get((key.group, key.kind))
    return probe(live) if probe else HEALTHY


def _condition(live: Manifest, kind: str) -> dict[str, Any]:
    conditions = (live.get("status") or {}).get("conditions") or ()
    return next((condition for condition in conditions if condition["type"] == kind), {})


def _awaiting(kind: str) -> Callable[[Manifest], Verdict]:
    def probe(live: Manifest) -> Verdict:
        condition = _condition(live, kind)
        if condition.get("status") == "True":
            return HEALTHY
        return Verdict(Health.PROGRESSING, condition.get("message") or f"it is not {kind} yet")

    return probe


def _crd(live: Manifest) -> Verdict:
    if (names := _condition(live, "NamesAccepted")).get("status") == "False":
        return Verdict(Health.FAILING, names.get("message", ""))
    return _awaiting("Established")(live)


def _rollout(live: Manifest, *, wanted: int, updated: int, available: int, total: int) -> Verdict:
    # A workload stays Available in mid-rollout, so the counts decide.
    if (live.get("status") or {}).get("observedGeneration", 0) < live["metadata"]["generation"]:
        return Verdict(Health.PROGRESSING, "its controller has not seen the change yet")
    if updated < wanted:
        return Verdict(Health.PROGRESSING, f"{updated} of {wanted} pods are updated")
    if available < wanted:
        return Verdict(Health.PROGRESSING, f"{available} of {wanted} pods are available")
    if total > updated:
        return Verdict(Health.PROGRESSING, f"{total - updated} old pods are still there")
    return HEALTHY


def _replicated(live: Manifest) -> Verdict:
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
        if (condition := _condition(live, kind)).get("status") == bad:
            return Verdict(Health.FAILING, condition.get("message", verdict.message))
    return verdict


def _daemon_set(live: Manifest) -> Verdict:
    status = live.get("status") or {}
    wanted = status.get("desiredNumberScheduled", 0)
    updated = status.get("updatedNumberScheduled", 0) if _updates_itself(live) else wanted
    return _rollout(live, wanted=wanted, updated=updated, available=status.get("numberAvailable", 0), total=updated)


def _updates_itself(live: Manifest) -> bool:
    strategy = live["spec"].get("updateStrategy") or {}
    return strategy.get("type") != "OnDelete" and not (strategy.get("rollingUpdate") or {}).get("partition")


def _job(live: Manifest) -> Verdict:
    if (failed := _condition(live, "Failed")).get("status") == "True":
        return Verdict(Health.FAILING, failed.get("message", "it failed"))
    return HEALTHY if live["spec"].get("suspend") else _awaiting("Complete")(live)


PROBES: dict[tuple[str, str], Callable[[Manifest], Verdict]] = {
    ("apiextensions.k8s.io", "CustomResourceDefinition"): _crd,
    ("apiregistration.k8s.io", "APIService"): _awaiting("Available"),
    ("apps", "DaemonSet"): _daemon_set,
    ("apps", "Deployment"): _replicated,
    ("apps", "StatefulSet"): _replicated,
    ("batch", "Job"): _job,
    ("cert-manager.io", "Certificate"): _awaiting("Ready"),
    ("cert-manager.io", "Issuer"): _awaiting("Ready"),
}
