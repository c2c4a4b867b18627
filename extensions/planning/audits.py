"""The permission audit: all that an installer needs, and all that it lacks by the API server's own report."""

import secrets
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from extensions.kube.errors import ImpersonationDeniedError
from extensions.kube.installer import InstallerClient
from extensions.manifests.values import digest
from extensions.models import Audit, Extension, Reason, Revision
from extensions.models.status import Halt, listing
from extensions.rbac.needs import Need, Purpose, impersonating, overriding
from extensions.rbac.rules import Permission, PermissionSet, Rule, permissions_of, scoped_rules

MOST_ACCESS_REVIEWS = 300
# By then the grant is plainly missing, and it would give all that is left anyway.
MOST_DENIALS = 20


class InstallerRights:
    """One account's rights, read once per namespace. It lives for one pass."""

    def __init__(self, installer: InstallerClient) -> None:
        self._installer = installer
        self._listed: dict[str, tuple[PermissionSet, bool]] = {}
        self._reviewed: dict[Permission, bool] = {}

    def listed(self, namespace: str) -> PermissionSet:
        return self._rules(namespace)[0]

    def is_complete(self, namespace: str) -> bool:
        return self._rules(namespace)[1]

    def missing(self, needs: Iterable[Need]) -> set[Need]:
        unlisted = (need for need in needs if not self.listed(need.permission.namespace).covers(need.permission))
        # Sorted, so that a bounded number of reviews gives the same result each time.
        ordered = sorted(unlisted, key=lambda need: (need.purpose.optional, str(need.permission)))
        return {need for need in ordered if not self._meets_otherwise(need)}

    def allows(self, permission: Permission) -> bool:
        listed, complete = self._rules(permission.namespace)
        if listed.covers(permission):
            return True
        # An authorizer other than RBAC may allow it. Asking for every name first answers many questions at once.
        return not complete and (self._review(permission._replace(name=None)) or self._review(permission))

    def _meets_otherwise(self, need: Need) -> bool:
        """For a need that no RBAC rule covers. The escalation check heeds no other authorizer."""
        return all(map(self.allows, overriding(need.role) if need.role else [need.permission]))

    def _rules(self, namespace: str) -> tuple[PermissionSet, bool]:
        if namespace not in self._listed:
            # A review needs a namespace, and in one that does not exist just the cluster-wide rules hold.
            rules, complete = self._installer.rules(namespace or f"leastwise-absent-{secrets.token_hex(8)}")
            self._listed[namespace] = PermissionSet(permissions_of(rules, namespace)), complete
        return self._listed[namespace]

    def _review(self, permission: Permission) -> bool:
        if permission not in self._reviewed:
            denials = sum(not allowed for allowed in self._reviewed.values())
            if denials >= MOST_DENIALS or len(self._reviewed) >= MOST_ACCESS_REVIEWS:
                return False
            self._reviewed[permission] = self._installer.may(permission)
        return self._reviewed[permission]


@dataclass(frozen=True)
class Findings:
    required: Collection[Need]
    missing: Collection[Need]


def audit(extension: Extension, holdings: InstallerRights, needs: set[Need]) -> Findings:
    required = needs | {impersonating(extension.service_account.account)}
    try:
        return Findings(required, holdings.missing(needs))
    except ImpersonationDeniedError:  # then none of the account's rights is of any use
        return Findings(required, required)


def store_audit(extension: Extension, revision: Revision | None, findings: Findings) -> bool:
    """Add a row only if the result differs from the last, and say whether it did."""
    account = extension.service_account
    required, missing = _as_rules(findings.required), _as_rules(findings.missing)
    result = digest([str(account), required, missing])
    # A deleted extension of the same name had a history of its own.
    history = Audit.objects.filter(
        cluster=extension.cluster.name, extension=extension.name, created_at__gte=extension.created_at
    )
    if history.values_list("digest", flat=True).first() != result:
        Audit.objects.create(
            cluster=extension.cluster.name,
            extension=extension.name,
            account=account,
            service_account=str(account),
            revision=revision.number if revision else None,
            digest=result,
            required=required,
            missing=missing,
        )
        return True
    return False


def require_permissions(extension: Extension, findings: Findings) -> None:
    account = extension.service_account
    if any(need.purpose is Purpose.IMPERSONATE for need in findings.missing):
        raise Halt(Reason.IMPERSONATION_DENIED, f"Leastwise may not act as {account}: the grant is not in place.")
    if lacking := sorted({str(need.permission) for need in findings.missing if not need.purpose.optional}):
        raise Halt(Reason.PERMISSIONS_MISSING, f"{account} lacks these permissions:\n{listing(lacking)}")


def _as_rules(needs: Collection[Need]) -> list[Rule]:
    return [
        rule | {"purpose": purpose.value, "optional": purpose.optional}
        for purpose in Purpose
        for rule in scoped_rules(need.permission for need in needs if need.purpose is purpose)
    ]
