"""Deleting one object without the users' data that it owns."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from extensions.apply.cluster import FencedWriter
from extensions.kube.discovery import Locator
from extensions.kube.errors import ForbiddenError
from extensions.kube.installer import InstallerClient
from extensions.manifests.kinds import is_stateful_set
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.rules import Permission

RETENTION = "persistentVolumeClaimRetentionPolicy"
STOPPED = {"replicas": 0, "revisionHistoryLimit": 0, RETENTION: {"whenDeleted": "Retain", "whenScaled": "Retain"}}
CLAIMS = ("persistentvolumeclaims",)
PODS_READ = 20


def delete(
    writer: FencedWriter,
    key: ObjectKey,
    locator: Locator,
    *,
    version: str = "",
    keep_pods: bool = False,
    spare: tuple[str, ...] = CLAIMS,
) -> str:
    """Ask for the deletion, and say what still holds the object, if anything does.

    With a `version`, it fails if the object has changed. `keep_pods` leaves a StatefulSet's pods to its successor.
    `spare` names the core resources that must not go along with it, whoever made them its dependents.
    """
    if (metadata := writer.cache.get(locator)) and "deletionTimestamp" not in metadata:
        _disown_kept_objects(writer, locator, uid := metadata["uid"])
        live = writer.client.get(locator) if is_stateful_set(key) else None
        if live and (keep_pods or _may_own_claims(live)):
            if not keep_pods and (running := _stop_pods(writer, locator, live)):
                advice = f"Kubernetes leaves those that are not ready: kubectl delete pod -n {locator.namespace} NAME."
                return f"{key} stops its pods first, so that its volume claims can stay: {running}. {advice}"
            writer.journal.check()
            writer.client.delete_alone(locator, uid)
        elif bound := [name for plural in spare for name in _disown_dependents(writer, locator, uid, plural)]:
            advice = "The installer may not edit them. Remove their owner references, or delete them."
            return f"{key} would take these along, so it stays: {', '.join(bound)}. {advice}"
        else:
            writer.journal.check()
            writer.client.delete(locator, *filter(None, (uid, version)))
        writer.cache.remember(locator, metadata := writer.client.metadata(locator))
    return lingering(key, metadata) if metadata else ""


def lingering(key: ObjectKey, metadata: dict[str, Any]) -> str:
    finalizers = ", ".join(metadata.get("finalizers") or ())
    return f"{key} is being deleted" + (f", and waits for the finalizers {finalizers}." if finalizers else ".")


def pods_with(
    installer: InstallerClient, namespace: str, labels: dict[str, str], limit: int = PODS_READ
) -> list[Manifest]:
    """The first few pods that have these labels."""
    selector = ",".join(f"{label}={value}" for label, value in labels.items())
    return installer.find(Locator("v1", "pods", namespace), selector, limit)


def _may_own_claims(stateful_set: Manifest) -> bool:
    """The installer cannot read its claims. One that had no ready pod when the policy went to Retain is still owned."""
    spec = stateful_set["spec"]
    may_have_deleted = stateful_set["metadata"]["generation"] > 1 or "Delete" in spec.get(RETENTION, {}).values()
    return bool(spec.get("volumeClaimTemplates")) and may_have_deleted


def _stop_pods(writer: FencedWriter, locator: Locator, live: Manifest) -> str:
    """Scale to nothing, and name what still runs. A deletion that spares the claims would spare the pods too."""
    if any(live["spec"].get(field) != value for field, value in STOPPED.items()):
        same = {"op": "test", "path": "/metadata/uid", "value": live["metadata"]["uid"]}
        stop = [{"op": "add", "path": f"/spec/{field}", "value": value} for field, value in STOPPED.items()]
        writer.journal.check()
        live = writer.client.patch(locator, [same, *stop])
        writer.cache.remember(locator, live["metadata"])
    try:
        labels = live["spec"]["selector"].get("matchLabels") or live["spec"]["template"]["metadata"]["labels"]
        pods = (pod["metadata"] for pod in pods_with(writer.client, locator.namespace, labels))
        return ", ".join(pod["name"] for pod in pods if _is_owned_by(pod, live["metadata"]["uid"]))
    except ForbiddenError:
        status = live.get("status") or {}
        is_stopped = status.get("observedGeneration") == live["metadata"]["generation"] and not status.get("replicas")
        return "" if is_stopped else "some are still there"


def _disown_kept_objects(writer: FencedWriter, doomed: Locator, uid: str) -> None:
    """Whoever made a shipped claim, CRD or Namespace this object's dependent would have it collected as garbage."""
    for locator in writer.kept():
        with suppress(ForbiddenError):  # the grant no longer covers one that was let go
            if locator != doomed and (kept := writer.cache.get(locator)) and _is_owned_by(kept, uid):
                _disown(writer, locator, kept, uid)


def _disown_dependents(writer: FencedWriter, doomed: Locator, uid: str, plural: str) -> Iterator[str]:
    """Set free what the operator made, as far as its rights show it to the installer. Name those that stay bound."""
    namespace = doomed.namespace or writer.namespace
    if not writer.allows(Permission(namespace, "list", "", plural)):
        return
    collection = Locator("v1", plural, namespace)
    for metadata in writer.cache.members(collection):
        locator = collection._replace(name=metadata["name"])
        try:
            if _is_owned_by(metadata, uid) and (current := writer.cache.get(locator)) and _is_owned_by(current, uid):
                _disown(writer, locator, current, uid)
        except ForbiddenError:
            yield f"{plural}/{locator.name}"


def _disown(writer: FencedWriter, locator: Locator, metadata: dict[str, Any], uid: str) -> None:
    others = [owner for owner in metadata["ownerReferences"] if owner["uid"] != uid]
    writer.journal.check()
    writer.cache.remember(locator, writer.client.patch_metadata(locator, metadata, ownerReferences=others)["metadata"])


def _is_owned_by(metadata: dict[str, Any], uid: str) -> bool:
    return any(owner["uid"] == uid for owner in metadata.get("ownerReferences") or ())
