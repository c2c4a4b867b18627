"""Registering clusters."""

from collections.abc import Iterable

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError
from django.db import transaction

from extensions.actions.access import require_administrator, require_overall_administrator
from extensions.actions.errors import blaming
from extensions.actions.records import delete_unless_used, save_checked
from extensions.events.changes import record_created, record_updated
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.kubeconfig import read_kubeconfig
from extensions.models import Cluster
from extensions.wake import wake


def register_cluster(
    user: User,
    *,
    name: str,
    kubeconfig: str | bytes = "",
    in_cluster: bool = False,
    administrators: Iterable[Group] = (),
) -> Cluster:
    require_overall_administrator(user)
    if bool(kubeconfig) == in_cluster:
        raise ValidationError({"kubeconfig": "Give a kubeconfig, or choose the cluster that Leastwise runs in."})
    cluster = Cluster(name=name, in_cluster=in_cluster)
    cluster.clean_fields(exclude={"server", "identity", "kubernetes_version"})
    _connect(cluster, kubeconfig)
    with transaction.atomic():
        save_checked(cluster)
        cluster.administrators.set(administrators)
        record_created(cluster, user.username)
    return cluster


@transaction.atomic
def update_cluster(
    user: User, cluster: Cluster, *, kubeconfig: str | bytes = "", administrators: Iterable[Group] | None = None
) -> Cluster:
    """Replace the credential, or the teams that administer the cluster. What is left out stays."""
    require_administrator(user, cluster)
    cluster = Cluster.objects.select_for_update(no_key=True).get(pk=cluster.pk)
    before = cluster.declaration()
    if administrators is not None and (teams := set(administrators)) != set(cluster.administrators.all()):
        require_overall_administrator(user)
        cluster.administrators.set(teams)
    if kubeconfig:
        cluster.in_cluster = False
        _connect(cluster, kubeconfig)
    save_checked(cluster)
    if record_updated(cluster, user.username, before, also=("credential",) if kubeconfig else ()):
        wake(cluster.extensions.all())
    return cluster


@transaction.atomic
def delete_cluster(user: User, cluster: Cluster) -> None:
    require_overall_administrator(user)
    if not cluster.extensions.exists():
        for registered in (*cluster.service_accounts.all(), *cluster.namespaces.all()):
            delete_unless_used(user, registered, ())
    delete_unless_used(user, cluster, cluster.extensions.all())


def _connect(cluster: Cluster, kubeconfig: str | bytes) -> None:
    """Take the credential only once the API server has accepted it."""
    with blaming("in_cluster" if cluster.in_cluster else "kubeconfig"):
        endpoint = cluster.endpoint() if cluster.in_cluster else read_kubeconfig(kubeconfig)
        client = ControlPlaneClient(endpoint)
        cluster.identity, cluster.kubernetes_version = client.username(), client.version()
    cluster.set_endpoint(endpoint)
