"""Where a survey looks, and how to say so without naming other teams' namespaces."""

from typing import NamedTuple

from django.contrib.auth.models import User

from extensions.models import Cluster, ServiceAccount, Survey, TargetNamespace
from extensions.rbac.objects import Account

UNREAD = "Every other namespace. A RoleBinding there may give the account rights that do not show here."


class Scope(NamedTuple):
    read: str
    unread: str


def always_read(cluster: Cluster) -> list[str]:
    """Rights in kube-system, or beside Leastwise's own account, reach far. A careless binding lands in default."""
    itself = Account.from_username(cluster.identity)
    return ["kube-system", "default", *([itself.namespace] if itself else [])]


def nameable_namespaces(user: User, account: ServiceAccount) -> set[str]:
    registered = TargetNamespace.objects.visible_to(user).filter(cluster=account.cluster_id)
    return {account.namespace, *always_read(account.cluster), *registered.values_list("name", flat=True)}


def scope_of(user: User, account: ServiceAccount, survey: Survey) -> Scope | None:
    """None where nothing could be read."""
    if not survey.namespaces:
        return None
    named = sorted(nameable_namespaces(user, account).intersection(survey.namespaces))
    more = f" and {others} more" if (others := len(survey.namespaces) - len(named)) else ""
    return Scope(f"cluster-wide, and in {', '.join(named)}{more}", UNREAD)
