"""Reading what one account holds, and setting it against what its extensions need."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from extensions.kube.errors import ImpersonationDeniedError
from extensions.kube.installer import InstallerClient
from extensions.manifests.values import digest
from extensions.models import AccountReview, ServiceAccount, Survey
from extensions.planning.grants import granted_needs
from extensions.planning.holdings import Holdings
from extensions.rbac.needs import Need
from extensions.rbac.risks import amounts_to_admin, permission_risks
from extensions.rbac.rules import Permission, PermissionSet, Rule, permissions_of_scoped, scoped_rules
from extensions.reviews.baseline import EVERYONES
from extensions.reviews.bindings import LiveBindings
from extensions.reviews.operators import operator_accounts, operator_rights
from extensions.reviews.ranking import risk_rank
from extensions.reviews.scope import always_read

MOST_NAMESPACES = 50
WITH_EXTENSIONS = ("cluster", "target_revision", "applied_revision", "installed_revision")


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
    holdings = Holdings(installer)
    installed = [extension for extension in extensions if extension.applied_revision]
    operators = {extension.name: operator_rights(extension) for extension in installed}
    try:
        listed = {permission for scope in ("", *namespaces) for permission in _listed(holdings, scope)}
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
    risks = list(permission_risks(held))
    result: dict[str, Any] = {
        "held": scoped_rules(held),
        "needed": _rules(needed),
        "missing": _rules(need.permission for need in missing),
        "spare": scoped_rules(held & unneeded),
        "operators": operators,
        "risks": [risk.as_json() for risk in risks],
        "risk_rank": risk_rank(risks),
        "amounts_to_admin": bool(amounts_to_admin(risks)),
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


def _listed(holdings: Holdings, namespace: str) -> Iterable[Permission]:
    """A review in a namespace repeats the cluster-wide rules, and lists URLs, which no RoleBinding can give."""
    everywhere = set(holdings.listed("")) if namespace else set()
    for permission in holdings.listed(namespace):
        repeated = permission._replace(namespace="") in everywhere
        if not (repeated or (namespace and permission.url) or EVERYONES.covers(permission)):
            yield permission


def _caveats(holdings: Holdings, wanted: list[str], read: list[str]) -> list[str]:
    caveats = []
    if unread := set(wanted) - set(read):
        caveats.append(f"Only {len(wanted) - len(unread)} of {len(wanted)} namespaces were read.")
    if not all(map(holdings.is_complete, ("", *read))):
        caveats.append("The API server could not list every rule: an authorizer other than RBAC may allow more.")
    return caveats


def _rules(permissions: Iterable[Permission]) -> list[Rule]:
    return scoped_rules(PermissionSet(permissions).narrowest())
