"""Finds the pods inside workloads."""

from typing import Any

from extensions.manifests.identity import Manifest, group_of

_TEMPLATE = ("spec", "template")
_TEMPLATE_PATHS: dict[tuple[str, str], tuple[str, ...]] = {
    ("", "Pod"): (),
    ("", "ReplicationController"): _TEMPLATE,
    ("apps", "DaemonSet"): _TEMPLATE,
    ("apps", "Deployment"): _TEMPLATE,
    ("apps", "ReplicaSet"): _TEMPLATE,
    ("apps", "StatefulSet"): _TEMPLATE,
    ("batch", "CronJob"): ("spec", "jobTemplate", *_TEMPLATE),
    ("batch", "Job"): _TEMPLATE,
}


def pod_template(manifest: Manifest) -> dict[str, Any] | None:
    """The part of a workload that holds its pods' `metadata` and `spec`. It is not a copy. A Pod is its own."""
    path = _TEMPLATE_PATHS.get((group_of(manifest["apiVersion"]), manifest["kind"]))
    if path is None:
        return None
    template = manifest
    for step in path:
        if not isinstance(inner := template.get(step), dict):
            return None
        template = inner
    return template


def pod_spec_path(manifest: Manifest) -> tuple[str, ...] | None:
    path = _TEMPLATE_PATHS.get((group_of(manifest["apiVersion"]), manifest["kind"]))
    return None if path is None else (*path, "spec")


def containers(pod_spec: dict[str, Any]) -> list[dict[str, Any]]:
    """Init containers, then ordinary ones. They are not copies."""
    return [*(pod_spec.get("initContainers") or []), *(pod_spec.get("containers") or [])]
