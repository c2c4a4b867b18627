"""Uninstalling. The row goes last, so that nothing is left on the cluster unrecorded."""

from datetime import timedelta

from django.utils import timezone

from extensions.events.changes import record_deleted
from extensions.manifests.retention import is_crd
from extensions.models import InventoryItem, Reason, UninstallPolicy
from extensions.planning.audits import audit, require_permissions, store_audit
from extensions.planning.grants import removal_needs, revoke_command
from extensions.planning.halts import Halt, listing
from extensions.reconcile.context import Pass
from extensions.reconcile.crds import clear_conversion, owned_crds, remove_resources
from extensions.reconcile.footing import verify_account
from extensions.reconcile.prune import deletable, remove
from extensions.reviews.spare_grants import note_spare_grant
from extensions.wake import dispatch_on_commit

PATIENCE = timedelta(minutes=5)


def uninstall(run: Pass) -> None:
    extension = run.extension
    try:
        if extension.uninstall != UninstallPolicy.ORPHAN:
            _clear_cluster(run)
    except Halt as halt:
        if halt.reason == Reason.REMOVING and extension.deleted_at and timezone.now() - extension.deleted_at > PATIENCE:
            raise Halt(Reason.UNINSTALL_BLOCKED, halt.message) from None
        raise
    left = listing(run.inventory().values())
    detail = [f"Left on the cluster:\n{left}"] if left else []
    detail.append(f"Its grant is now spare. To revoke it: {revoke_command(extension)}")
    with run.lease.holding():
        record_deleted(extension, extension.changed_by, "\n".join(detail))
        note_spare_grant(extension)
        extension.delete()
        dispatch_on_commit()


def _clear_cluster(run: Pass) -> None:
    """Custom resources go first, then the operator that finalizes them, then their CRDs."""
    inventory = list(run.inventory().values())
    removes_all = run.extension.uninstall == UninstallPolicy.REMOVE_ALL
    doomed, crd_items = deletable(run, inventory), [item for item in inventory if is_crd(item.key)]
    if not doomed and not (removes_all and crd_items):
        return
    _check_installer(run, [*doomed, *crd_items])
    crds = owned_crds(run, crd_items)
    if removes_all and doomed:
        remove_resources(run, [live for _, live in crds])
    for item, live in crds:
        clear_conversion(run, item, live)
    remove(run, doomed, waiting=Reason.REMOVING, refused=Reason.UNINSTALL_BLOCKED)
    if removes_all:
        remove(run, crd_items, waiting=Reason.REMOVING, refused=Reason.UNINSTALL_BLOCKED)


def _check_installer(run: Pass, items: list[InventoryItem]) -> None:
    extension = run.extension
    findings = audit(extension, run.holdings, removal_needs(extension, items))
    try:
        if findings.missing:
            store_audit(extension, None, findings)
        require_permissions(extension, findings)
        verify_account(run)
    except Halt as halt:
        raise Halt(Reason.UNINSTALL_BLOCKED, f"{halt.message}\nStill on the cluster:\n{listing(items)}") from None
