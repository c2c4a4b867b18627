"""Registering clusters."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple, TypedDict, Unpack

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from extensions.actions.access import name_of, require_administrator, require_overall_administrator
from extensions.actions.errors import ConflictError, blaming
from extensions.actions.recognition import doubt_about
from extensions.actions.records import delete_unless_used, lock, lock_name, save_checked
from extensions.actions.sets.reach import drawing_no_secrets
from extensions.errors import InputError
from extensions.events.recording import record, record_created, record_updated
from extensions.fleets.labels import check_labels
from extensions.jobs.wake import wake, wake_sets_on_commit
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import KubeError
from extensions.kube.kubeconfig import read_kubeconfig
from extensions.manifests.values import merge_patch
from extensions.models import Cluster
from extensions.rbac.objects import Account


class ClusterSettings(TypedDict, total=False):
    labels: dict[str, str]
    event_placement: str
    watch_budget: int


class ClusterUpdate(ClusterSettings, total=False):
    allow_different_cluster: bool
    label_patch: Mapping[str, str | None]


class Connection(NamedTuple):
    endpoint: Endpoint
    identity: str
    version: str
    renews: bool
    fingerprint: str = ""


def register_cluster(
    user: User,
    *,
    name: str,
    kubeconfig: str | bytes = "",
    in_cluster: bool = False,
    credential_later: bool = False,
    administrators: Iterable[Group] = (),
    **settings: Unpack[ClusterSettings],
) -> Cluster:
    """With `credential_later`, it may come without a kubeconfig, as it does from an export."""
    require_overall_administrator(user)
    if (kubeconfig and in_cluster) or not (kubeconfig or in_cluster or credential_later):
        raise ValidationError({"kubeconfig": "Give a kubeconfig, or choose the cluster that Leastwise runs in."})
    cluster = Cluster(name=name, in_cluster=in_cluster, **settings)
    cluster.clean_fields()
    _check_labels(cluster)
    connection = _connect(cluster, kubeconfig) if kubeconfig or in_cluster else None
    with transaction.atomic():
        if connection:
            _adopt(cluster, connection, in_cluster=in_cluster)
        save_checked(cluster)
        cluster.administrators.set(administrators)
        record_created(cluster, name_of(user))
        wake_sets_on_commit()
    return cluster


def update_cluster(
    user: User,
    cluster: Cluster,
    *,
    kubeconfig: str | bytes = "",
    administrators: Iterable[Group] | None = None,
    **settings: Unpack[ClusterUpdate],
) -> Cluster:
    """Replace the credential, the teams that administer the cluster, or settings. What is left out stays.

    `labels` replaces them all. `label_patch` changes only those that it names, and removes one that it gives as None.
    A kubeconfig that is not recognised as this cluster's is refused, unless `allow_different_cluster` insists.
    """
    require_administrator(user, cluster)
    allow_different_cluster = settings.pop("allow_different_cluster", False)
    label_patch = dict(settings.pop("label_patch", {}))
    known = Cluster.objects.get(pk=cluster.pk)
    # Before the lock, since these can be slow.
    connection = _connect(known, kubeconfig) if kubeconfig else None
    doubt = doubt_about(known, connection.endpoint, connection.identity, connection.fingerprint) if connection else ""
    if doubt and not allow_different_cluster:
        advice = f"To move the extensions of {known} there anyway, allow a different cluster (allow_different_cluster)."
        raise ValidationError({"kubeconfig": f"{doubt} {advice}"})
    with transaction.atomic():
        cluster = lock(cluster)
        before = cluster.declaration()
        if administrators is not None and (teams := set(administrators)) != set(cluster.administrators.all()):
            require_overall_administrator(user)
            cluster.administrators.set(teams)
        with drawing_no_secrets(user, cluster):
            for field, value in settings.items():
                setattr(cluster, field, value)
            cluster.labels = merge_patch(cluster.labels, label_patch)
            _check_labels(cluster)
        if connection:
            _reconnect(user, cluster, known, connection, doubt)
        save_checked(cluster)
        if record_updated(cluster, name_of(user), before, also=("credential",) if connection else ()):
            wake(cluster.extensions.all())
            wake_sets_on_commit()
    return cluster


@transaction.atomic
def delete_cluster(user: User, cluster: Cluster) -> None:
    require_overall_administrator(user)
    cluster = lock(cluster, to_delete=True)
    if not cluster.extensions.exists():
        for registered in (*cluster.service_accounts.all(), *cluster.namespaces.all(), *cluster.audit_tokens.all()):
            delete_unless_used(user, registered, ())
    delete_unless_used(user, cluster, cluster.extensions.all())


def _check_labels(cluster: Cluster) -> None:
    with blaming("labels"):
        check_labels(cluster.labels)


def _connect(cluster: Cluster, kubeconfig: str | bytes) -> Connection:
    """Take a credential only once the API server has accepted it."""
    with blaming("kubeconfig" if kubeconfig else "in_cluster"):
        endpoint = read_kubeconfig(kubeconfig) if kubeconfig else cluster.endpoint()
        client = ControlPlaneClient(endpoint)
        connection = Connection(endpoint, client.username(), client.version(), bool(kubeconfig) and client.may_renew())
        with suppress(KubeError):  # a proxy may keep health checks to itself
            connection = connection._replace(fingerprint=client.fingerprint())
        own = Account.from_username(connection.identity)
        if own and cluster.pk and cluster.service_accounts.filter(**own._asdict()):
            raise InputError(f"{own} is a registered installer. Leastwise needs an identity of its own.")
    return connection


def _reconnect(user: User, cluster: Cluster, known: Cluster, connection: Connection, doubt: str) -> None:
    """`known` is the cluster as it was when the connection was judged."""
    has_moved = cluster.route not in (known.route, connection.endpoint.route)
    if has_moved or cluster.fingerprint not in (known.fingerprint, connection.fingerprint):
        raise ConflictError(f"The connection to {cluster} changed while this kubeconfig was checked. Try again.")
    if doubt:
        message = f"{doubt} {user} insisted on it, in place of {cluster.server}."
        record(cluster.subject, "ClusterReplaced", message, actor=name_of(user), warning=True)
        cluster.fingerprint = ""
        cluster.service_accounts.update(uid="", replacement_uid="")  # each is met afresh, as after registering
    _adopt(cluster, connection, in_cluster=False)


def _adopt(cluster: Cluster, connection: Connection, *, in_cluster: bool) -> None:
    # Each registration has an inventory of its own, so two of one cluster could both own an object.
    endpoint = connection.endpoint
    lock_name(endpoint.server)
    twins = Cluster.objects.filter(
        server=endpoint.server, tls_server_name=endpoint.tls_server_name, proxy=endpoint.proxy
    )
    if twins.exclude(name=cluster.name).exists():
        problem = f"{endpoint.server} is registered already, under another name."
        raise ValidationError({"in_cluster" if in_cluster else "kubeconfig": problem})
    cluster.in_cluster, cluster.identity, cluster.kubernetes_version = (
        in_cluster,
        connection.identity,
        connection.version,
    )
    cluster.fingerprint, cluster.fingerprint_asked_at = connection.fingerprint or cluster.fingerprint, timezone.now()
    cluster.set_endpoint(connection.endpoint, renews=connection.renews)
