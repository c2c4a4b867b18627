"""Where a survey looks, what the account holds there, and how that compares with what its extensions need."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.contrib.auth.models import User

from extensions.kube.errors import ImpersonationDeniedError
from extensions.kube.installer import InstallerClient
from extensions.kube.rights import InstallerRights
from extensions.manifests.values import digest
from extensions.models import AccountReview, Cluster, ServiceAccount, Survey, TargetNamespace
from extensions.planning.grants import granted_needs
from extensions.rbac.holdings import EVERYONES
from extensions.rbac.needs import Need
from extensions.rbac.objects import Account
from extensions.rbac.risks import amounts_to_admin, risk_rank
from extensions.rbac.rules import Permission, PermissionSet, Rule, permissions_of_scoped, scoped_rules
from extensions.reviews.operators import LiveBindings, operator_accounts, operator_rights
from extensions.reviews.theft import present_risks, theft_of

UNREAD = "Every other namespace. A RoleBinding there may give the account rights that do not show here."

MOST_NAMESPACES = 50
WITH_EXTENSIONS = ("cluster", "target_revision", "applied_revision", "installed_revision")


class SurveyScope(NamedTuple):
    read: str
    unread: str


def always_read(cluster: Cluster) -> list[str]:
    """Rights in kube-system, or beside Leastwise's own account, reach far. A careless binding lands in default."""
    itself = Account.from_username(cluster.identity)
    return ["kube-system", "default", *([itself.namespace] if itself else [])]


def nameable_namespaces(user: User, account: ServiceAccount) -> set[str]:
    registered = TargetNamespace.objects.visible_to(user).filter(cluster=account.cluster_id)
    return {account.namespace, *always_read(account.cluster), *registered.values_list("name", flat=True)}


def scope_of(user: User, account: ServiceAccount, survey: Survey) -> SurveyScope | None:
    """None where nothing could be read."""
    if not survey.namespaces:
        return None
    named = sorted(nameable_namespaces(user, account).intersection(survey.namespaces))
    more = f" and {others} more" if (others := len(survey.namespaces) - len(named)) else ""
    return SurveyScope(f"cluster-wide, and in {', '.join(named)}{more}", UNREAD)


@dataclass(frozen=True)
class Reading:
    survey: Survey  # not saved
    unneeded: set[Permission]  # as the roles list them, even where a wider right covers one


def read_account(review: AccountReview) -> Reading:
    account = review.account
    extensions = list(account.extensions.select_related(*WITH_EXTENSIONS))
    needs = {need for extension in extensions for need in granted_needs(extension)}
    wanted = _namespaces(review, [extension.namespace for extension in extensions], needs)
    namespaces = list(dict.fromkeys([*wanted[:MOST_NAMESPACES], *always_read(account.cluster)]))
    installer = InstallerClient(account.cluster.endpoint(), account.account, "leastwise survey")
    holdings = InstallerRights(installer)
    installed = [extension for extension in extensions if extension.applied_revision]
    operators = {extension.name: operator_rights(extension) for extension in installed}
    try:
        listed = {permission for scope in ("", *namespaces) for permission in held_in(holdings, scope)}
        missing, caveats = holdings.missing(needs), _caveats(holdings, wanted, namespaces)
        bindings = LiveBindings(installer, holdings, namespaces)
        for extension in installed:
            operators[extension.name]["live"] = bindings.secret_rights(operator_accounts(extension))
    except ImpersonationDeniedError:
        listed, missing, namespaces = set(), needs, []
        caveats = [f"Leastwise may not act as {account}, so what it holds is unknown."]

    needed = PermissionSet(need.permission for need in needs)
    unneeded = {permission for permission in listed if not needed.covers(permission)}
    held = PermissionSet(listed).narrowest()
    risks = present_risks(extensions, held)
    result: dict[str, Any] = {
        "held": scoped_rules(held),
        "needed": _rules(needed),
        "missing": _rules(need.permission for need in missing),
        "spare": scoped_rules(held & unneeded),
        "operators": operators,
        "risks": [risk.as_json() for risk in risks],
        "risk_rank": risk_rank(risks),
        "amounts_to_admin": bool(amounts_to_admin(risks)),
        "theft": theft_of(extensions, risks, held & unneeded),
        "namespaces": sorted(namespaces),
        "caveats": caveats,
    }
    return Reading(_survey(account, result), unneeded)


def _survey(account: ServiceAccount, result: dict[str, Any]) -> Survey:
    return Survey(
        cluster=account.cluster.name,
        account=account,
        service_account=str(account),
        digest=digest(result),
        rights_digest=digest([result["held"], bool(result["namespaces"])]),
        **result,
    )


def _namespaces(review: AccountReview, installed_in: list[str], needs: set[Need]) -> list[str]:
    """Those that matter most come first."""
    left_behind = permissions_of_scoped(rule for grant in review.spare_grants for rule in grant["rules"])
    ordered = [
        *sorted({*installed_in, *(need.permission.namespace for need in needs)}),
        review.account.namespace,
        *sorted({permission.namespace for permission in left_behind}),
        *review.account.cluster.namespaces.values_list("name", flat=True),
    ]
    return list(dict.fromkeys(filter(None, ordered)))


def held_in(holdings: InstallerRights, namespace: str) -> Iterable[Permission]:
    """A review in a namespace repeats the cluster-wide rules, and lists URLs, which no RoleBinding can give."""
    everywhere = set(holdings.listed("")) if namespace else set()
    for permission in holdings.listed(namespace):
        repeated = permission._replace(namespace="") in everywhere
        if not (repeated or (namespace and permission.url) or EVERYONES.covers(permission)):
            yield permission


def _caveats(holdings: InstallerRights, wanted: list[str], read: list[str]) -> list[str]:
    caveats = []
    if unread := set(wanted) - set(read):
        caveats.append(f"Only {len(wanted) - len(unread)} of {len(wanted)} namespaces were read.")
    if not all(map(holdings.is_complete, ("", *read))):
        caveats.append("The API server could not list every rule: an authorizer other than RBAC may allow more.")
    return caveats


def _rules(permissions: Iterable[Permission]) -> list[Rule]:
    return scoped_rules(PermissionSet(permissions).narrowest())
