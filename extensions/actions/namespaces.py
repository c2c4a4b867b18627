"""Registering target namespaces."""

from itertools import chain

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q

from extensions.actions.access import require_administrator
from extensions.actions.actors import name_of
from extensions.actions.records import delete_unless_used, save_checked
from extensions.events.recording import record_created
from extensions.jobs.wake import wake
from extensions.models import Cluster, Reason, TargetNamespace


@transaction.atomic
def register_namespace(user: User, cluster: Cluster, *, name: str) -> TargetNamespace:
    require_administrator(user, cluster)
    namespace = TargetNamespace(cluster=cluster, name=name)
    save_checked(namespace)
    record_created(namespace, name_of(user))
    wake(cluster.extensions.filter(reason=Reason.OUT_OF_BOUNDS))
    return namespace


@transaction.atomic
def delete_namespace(user: User, namespace: TargetNamespace) -> None:
    """Forget the registration. The namespace itself stays on the cluster."""
    require_administrator(user, namespace.cluster)
    name = namespace.name
    in_use = Q(namespace=name) | Q(watch_namespaces__contains=[name]) | Q(inventory__namespace=name)
    extensions = namespace.cluster.extensions.filter(in_use).distinct()
    # An account that lost its last namespace would be free to use all of them.
    delete_unless_used(user, namespace, chain(extensions, namespace.service_accounts.all()))
