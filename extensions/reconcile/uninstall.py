"""Uninstalling. The row goes last, so that nothing is left on the cluster unrecorded."""

from extensions.events.changes import record_deleted
from extensions.models import InventoryItem, Reason, UninstallPolicy
from extensions.planning.audits import audit, require_permissions, store_audit
from extensions.planning.grants import removal_needs, revoke_command
from extensions.planning.halts import Halt, listing
from extensions.reconcile.context import Pass
from extensions.reconcile.footing import verify_account
from extensions.reconcile.prune import deletable, remove
from extensions.reviews.spare_grants import note_spare_grant


def uninstall(run: Pass) -> None:
    extension = run.extension
    if extension.uninstall != UninstallPolicy.ORPHAN and (doomed := deletable(run, run.inventory().values())):
        _check_installer(run, doomed)
        remove(run, doomed, waiting=Reason.REMOVING, refused=Reason.UNINSTALL_BLOCKED)
    left = listing(run.inventory().values())
    detail = [f"Left on the cluster:\n{left}"] if left else []
    detail.append(f"Its grant is now spare. To revoke it: {revoke_command(extension)}")
    with run.lease.holding():
        record_deleted(extension, extension.changed_by, "\n".join(detail))
        note_spare_grant(extension)
        extension.delete()


def _check_installer(run: Pass, doomed: list[InventoryItem]) -> None:
    extension = run.extension
    findings = audit(extension, run.holdings, removal_needs(extension, doomed))
    try:
        if findings.missing:
            store_audit(extension, None, findings)
        require_permissions(extension, findings)
        verify_account(run)
    except Halt as halt:
        raise Halt(Reason.UNINSTALL_BLOCKED, f"{halt.message}\nStill on the cluster:\n{listing(doomed)}") from None
