"""The grants that uninstalled extensions leave behind."""

from typing import Any

from extensions.jobs.wake import survey_soon
from extensions.manifests.objects import ObjectKey
from extensions.models import AccountReview, Extension
from extensions.planning.grants import grant_for, granted_needs, revoke_command
from extensions.rbac.rules import Permission, PermissionSet, permissions_of_scoped, scoped_rules


def note_spare_grant(extension: Extension) -> None:
    """Call it in the transaction that deletes the extension, beforehand."""
    survey_soon(extension.service_account)  # this locks the row
    if not (objects := grant_for(extension, rbac_only=True)):
        return
    grant = {
        "extension": extension.name,
        "objects": [str(ObjectKey.of(manifest)) for manifest in objects],
        "command": revoke_command(extension),
        "rules": scoped_rules(PermissionSet(need.permission for need in granted_needs(extension)).narrowest()),
    }
    review = AccountReview.objects.get(account=extension.service_account)
    review.spare_grants = [*(other for other in review.spare_grants if other["extension"] != extension.name), grant]
    review.save(update_fields=["spare_grants"])


def settled_grants(review: AccountReview, unneeded: set[Permission]) -> list[dict[str, Any]]:
    """Those whose rights are gone, and those whose name is in use again: the command would revoke a live grant."""
    names = [grant["extension"] for grant in review.spare_grants]
    in_use = set(review.account.cluster.extensions.filter(name__in=names).values_list("name", flat=True))
    return [
        grant
        for grant in review.spare_grants
        if grant["extension"] in in_use or not unneeded & permissions_of_scoped(grant["rules"])
    ]
