"""Sending one delivery to a cluster, as an Event of events.k8s.io."""

import logging
from datetime import UTC, datetime

from extensions.events.failures import DestinationDownError, UndeliveredError
from extensions.events.placement import NoNamespaceError, Placement, place, record_reference
from extensions.kube.errors import ForbiddenError, KubeError, UnauthorizedError, UnreachableError
from extensions.kube.installer import InstallerClient
from extensions.manifests.objects import Manifest
from extensions.models import Cluster, Delivery, EventPlacement, State

log = logging.getLogger(__name__)

NOTE_BYTES = 1024
REASON_BYTES = 128
CLUSTER_WIDE = ""


def publish(cluster: Cluster, delivery: Delivery) -> None:
    if cluster.event_placement == EventPlacement.OFF:
        raise UndeliveredError("Kubernetes Events are turned off.")
    try:
        _write(cluster, delivery, place(cluster, delivery))
    except NoNamespaceError as error:
        _keep_problem(cluster, CLUSTER_WIDE, cluster.identity, error)
        raise
    except (UnreachableError, UnauthorizedError) as error:
        _keep_problem(cluster, CLUSTER_WIDE, "", error)
        raise DestinationDownError(str(error)) from None
    except KubeError as error:
        raise UndeliveredError(str(error)) from None


def _write(cluster: Cluster, delivery: Delivery, placement: Placement) -> None:
    try:
        placement.writer.write_event(_manifest(delivery, placement))
    except (UnreachableError, UnauthorizedError):
        raise
    except KubeError as error:
        if not isinstance(placement.writer, InstallerClient) or _is_granted(cluster, delivery):
            _keep_problem(cluster, placement.namespace, placement.username, error)
        raise
    problems = cluster.event_problems
    problems.filter(namespace=placement.namespace, username=placement.username).delete()
    problems.filter(namespace=CLUSTER_WIDE, username="").delete()


def _is_granted(cluster: Cluster, delivery: Delivery) -> bool:
    """Before that, and once the grant is revoked, a refusal is expected and the extension's own page explains it."""
    begun = cluster.extensions.filter(name=delivery.event.extension, applied_revision__isnull=False)
    return begun.exclude(state=State.NEEDS_PERMISSIONS).exists()


def _keep_problem(cluster: Cluster, namespace: str, username: str, error: Exception) -> None:
    details = {"message": str(error), "lacks_permission": isinstance(error, ForbiddenError)}
    _, is_new = cluster.event_problems.update_or_create(namespace=namespace, username=username, defaults=details)
    if is_new:
        log.warning("Cannot write Kubernetes Events on %s: %s", cluster, error)


def _manifest(delivery: Delivery, placement: Placement) -> Manifest:
    event = delivery.event
    note = event.message if event.name in event.message else f"{event.kind} {event.name}: {event.message}"
    manifest: Manifest = {
        "apiVersion": "events.k8s.io/v1",
        "kind": "Event",
        "metadata": {"name": f"{event.extension or 'leastwise'}.{event.uid.hex}", "namespace": placement.namespace},
        "eventTime": _micro_time(event.created_at),
        "reportingController": "leastwise.io/controller",
        "reportingInstance": "leastwise",
        "action": "Change" if event.actor else "Reconcile",
        "type": event.type,
        "reason": _clip(event.reason, REASON_BYTES),
        "note": _clip(f"{note} (by {event.actor})" if event.actor else note, NOTE_BYTES),
        "regarding": placement.regarding,
        "related": record_reference(event),
    }
    if event.count > 1:
        manifest["series"] = {"count": event.count, "lastObservedTime": _micro_time(event.last_seen_at)}
    return manifest


def _clip(text: str, most_bytes: int) -> str:
    encoded, ellipsis = text.encode(), "..."
    if len(encoded) <= most_bytes:
        return text
    return encoded[: most_bytes - len(ellipsis)].decode(errors="ignore") + ellipsis


def _micro_time(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
