"""The permission audit: all that an installer needs, and all that it lacks by the API server's own report."""

from collections.abc import Collection
from dataclasses import dataclass

from extensions.kube.errors import ImpersonationDeniedError
from extensions.kube.rights import InstallerRights
from extensions.manifests.values import digest
from extensions.models import Audit, Extension, Reason, Revision
from extensions.models.status import Halt, listing
from extensions.rbac.needs import Need, Purpose, impersonating
from extensions.rbac.rules import Rule, scoped_rules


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
