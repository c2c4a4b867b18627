"""Uninstalling. The row goes last, so that nothing is left on the cluster unrecorded."""

from extensions.events.changes import record_deleted
from extensions.models import InventoryItem, Reason, UninstallPolicy
from extensions.planning.audits import audit, require_permissions, store_audit
from extensions.planning.grants import removal_needs
from extensions.planning.halts import Halt, listing
from extensions.reconcile.context import Pass
from extensions.reconcile.footing import verify_account
from extensions.reconcile.prune import remove, without_kept_and_gone


def uninstall(run: Pass) -> None:
    extension = run.extension
    if extension.uninstall == UninstallPolicy.ORPHAN:
        left = list(run.inventory().values())
    else:
        left = []
        if doomed := without_kept_and_gone(run, run.inventory().values()):
            _check_installer(run, doomed)
            remove(run, doomed, Reason.REMOVING)
    with run.lease.holding():
        record_deleted(extension, extension.changed_by, f"Left on the cluster:\n{listing(left)}" if left else "")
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
