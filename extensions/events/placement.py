"""Where a Kubernetes Event goes, who writes it, and which object it regards."""

from typing import NamedTuple

from django.conf import settings

from extensions.events.failures import UndeliveredError
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.errors import ForbiddenError, ImpersonationDeniedError
from extensions.kube.installer import InstallerClient
from extensions.kube.locator import Locator
from extensions.models import Cluster, Delivery, Event, EventPlacement, InventoryItem, ServiceAccount
from extensions.rbac.objects import Account

Reference = dict[str, str]


class NoNamespaceError(UndeliveredError):
    """Leastwise has no namespace of its own on this cluster."""


class Placement(NamedTuple):
    writer: ControlPlaneClient | InstallerClient
    username: str
    namespace: str
    regarding: Reference


def place(cluster: Cluster, delivery: Delivery) -> Placement:
    if cluster.event_placement == EventPlacement.INSTALL_NAMESPACE and delivery.namespace:
        return _as_installer(cluster, delivery)
    client = ControlPlaneClient(cluster.endpoint())
    if cluster.event_placement == EventPlacement.DEFAULT_NAMESPACE:
        return Placement(client, cluster.identity, "default", record_reference(delivery.event))
    itself = _own_pod(cluster) or _own_account(cluster, client)
    return Placement(client, cluster.identity, itself["namespace"], itself)


def record_reference(event: Event) -> Reference:
    """Leastwise's own record, which is no object on the cluster, but lets field selectors find its Events."""
    return {"apiVersion": "leastwise.io/v1", "kind": event.kind, "name": event.name}


def _own_pod(cluster: Cluster) -> Reference | None:
    pod = (settings.LEASTWISE_POD_NAMESPACE, settings.LEASTWISE_POD_NAME, settings.LEASTWISE_POD_UID)
    return _reference("v1", "Pod", *pod) if cluster.in_cluster and all(pod) else None


def _own_account(cluster: Cluster, client: ControlPlaneClient) -> Reference:
    if not (account := Account.from_username(cluster.identity)):
        raise NoNamespaceError(
            f"{cluster.identity} is no service account, so Leastwise has no namespace of its own here. "
            "Give it a service account's credential, or choose another placement."
        )
    return _reference("v1", "ServiceAccount", account.namespace, account.name, client.uid())


def _as_installer(cluster: Cluster, delivery: Delivery) -> Placement:
    account = delivery.event.account
    if not account or not account.uid or account.replacement_uid:
        raise UndeliveredError("The installer has not been verified.")
    client = InstallerClient(cluster.endpoint(), account.account)
    # The API server would honour the bindings of an account that is gone, or that another has replaced.
    try:
        live = client.metadata(Locator("v1", "serviceaccounts", account.namespace, account.name))
    except (ForbiddenError, ImpersonationDeniedError):
        raise UndeliveredError("The installer's grant is not in place.") from None
    if not live or live["uid"] != account.uid:
        raise UndeliveredError("The installer was deleted or replaced.")
    return Placement(client, account.account.username, delivery.namespace, _installed_object(delivery, account))


def _installed_object(delivery: Delivery, account: ServiceAccount) -> Reference:
    """An Event has to live beside what it regards, and `kubectl describe` finds it by that object's UID."""
    namespace = delivery.namespace
    applied = InventoryItem.objects.filter(
        extension__cluster=account.cluster_id, extension__name=delivery.event.extension, namespace=namespace
    ).exclude(uid="")
    item = applied.filter(group="apps", kind="Deployment").first()
    if not item and account.namespace == namespace:
        return _reference("v1", "ServiceAccount", namespace, account.name, account.uid)
    if item := item or applied.first():
        return _reference(item.api_version, item.kind, namespace, item.name, item.uid)
    return record_reference(delivery.event) | {"namespace": namespace}


def _reference(api_version: str, kind: str, namespace: str, name: str, uid: str) -> Reference:
    return {"apiVersion": api_version, "kind": kind, "namespace": namespace, "name": name, "uid": uid}
