"""Who may change what. Who may see what is `visible_to` on each queryset."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Q

from extensions.models import Cluster, ServiceAccount
from extensions.models.base import reads_everything


def administers(user: User, cluster: Cluster) -> bool:
    return user.is_superuser or cluster.administrators.filter(user=user).exists()


def may_use(user: User, account: ServiceAccount) -> bool:
    return ServiceAccount.objects.usable_by(user).filter(pk=account.pk).exists()


def may_approve(user: User, account: ServiceAccount) -> bool:
    return administers(user, account.cluster) or account.approvers.filter(user=user).exists()


def may_enter_admin(user: User) -> bool:
    """Staff, and whoever has reviewing to do: auditors, administrators and approvers."""
    if not user.is_active:
        return False
    reviewing = Q(administered_clusters__isnull=False) | Q(approved_accounts__isnull=False)
    return user.is_staff or reads_everything(user) or user.groups.filter(reviewing).exists()


def require_overall_administrator(user: User) -> None:
    if not user.is_superuser:
        raise PermissionDenied("Only an overall administrator may do this.")


def require_administrator(user: User, cluster: Cluster) -> None:
    if not administers(user, cluster):
        raise PermissionDenied(f"Only an administrator of the cluster {cluster} may do this.")


def require_own_teams(user: User, names: Iterable[str]) -> None:
    """Says the same of another team as of one that does not exist."""
    if not user.is_superuser and (others := set(names) - {team.name for team in user.groups.all()}):
        raise PermissionDenied(f"Only a member of the team {min(others)} may do this.")


def require_use(user: User, account: ServiceAccount) -> None:
    if not may_use(user, account):
        raise PermissionDenied(f"None of your teams may use the service account {account}.")
