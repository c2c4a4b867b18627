"""What a workload's pods say of its health."""

import re
from collections.abc import Iterator

from extensions.apply.deletion import pods_with
from extensions.kube.errors import ForbiddenError, ObstructedError
from extensions.kube.installer import InstallerClient
from extensions.manifests.contents import pod_template
from extensions.manifests.live.conditions import condition_of
from extensions.manifests.objects import Manifest
from extensions.reconcile.diagnosis import Trouble, has_ended, refusal_of, troubles_of

MOST_PODS = 250
REPLICA_SET = re.compile(r'replica ?set "[^"]+-(\w+)"', re.IGNORECASE)
REVISION = "controller-revision-hash"


def pod_trouble(installer: InstallerClient, workload: Manifest) -> str:
    """The first trouble found. Empty where there is none, or where the installer may not list pods."""
    trouble = first_trouble(workload, pods_of(installer, workload))
    return str(trouble) if trouble and not trouble.is_early else ""


def first_trouble(workload: Manifest, pods: list[Manifest]) -> Trouble | None:
    if not pod_template(workload):
        return None
    found = (
        trouble._replace(cause=f"pod {pod['metadata']['name']}: {trouble.cause}")
        for pod in pods
        if not has_ended(pod) or _has_given_up(workload)  # or else its controller makes another
        for trouble in _troubles_in(workload, pod)
    )
    return min(found, key=lambda trouble: trouble.is_early, default=None) or refusal_of(workload)


def pods_of(installer: InstallerClient, workload: Manifest) -> list[Manifest]:
    """Without those that are on their way out, and those of other workloads with the same labels."""
    if workload["kind"] == "Pod":
        return [workload]
    if not (labels := ((pod_template(workload) or {}).get("metadata") or {}).get("labels")):
        return []
    try:
        pods = pods_with(installer, workload["metadata"]["namespace"], labels | _newest(workload), MOST_PODS)
    except (ForbiddenError, ObstructedError):
        return []
    return [pod for pod in pods if "deletionTimestamp" not in pod["metadata"] and _belongs(pod, workload)]


def _has_given_up(workload: Manifest) -> bool:
    return workload["kind"] == "Pod" or condition_of(workload, "Failed").get("status") == "True"


def _newest(workload: Manifest) -> dict[str, str]:
    """The label of a Deployment's newest pods. Only its condition tells, since no grant covers ReplicaSets."""
    named = REPLICA_SET.search(condition_of(workload, "Progressing").get("message", ""))
    return {"pod-template-hash": named[1]} if named else {}


def _belongs(pod: Manifest, workload: Manifest) -> bool:
    kind, name = workload["kind"], workload["metadata"]["name"]
    if kind == "Deployment":
        suffix = f"-{pod['metadata']['labels'].get('pod-template-hash')}"
        kind, name = "ReplicaSet", name[: 253 - len(suffix)] + suffix
    return any((owner["kind"], owner["name"]) == (kind, name) for owner in pod["metadata"].get("ownerReferences") or ())


def _troubles_in(workload: Manifest, pod: Manifest) -> Iterator[Trouble]:
    """A StatefulSet that goes pod by pod waits for a broken one for ever, even once its template is mended."""
    newest, metadata = (workload.get("status") or {}).get("updateRevision"), pod["metadata"]
    strategy = workload["spec"].get("updateStrategy") or {}
    is_partitioned = (strategy.get("rollingUpdate") or {}).get("partition")
    if not newest or metadata["labels"].get(REVISION) == newest or is_partitioned:
        yield from troubles_of(pod)
    elif workload["spec"].get("podManagementPolicy") != "Parallel" or strategy.get("type") == "OnDelete":
        step = (
            "It is of an earlier revision, and Kubernetes will not replace it while it is so. "
            f"If it cannot recover, delete it with `kubectl delete pod -n {metadata['namespace']} {metadata['name']}`."
        )
        yield from (trouble._replace(next_step=step) for trouble in troubles_of(pod))
