"""Writing one object, as it was called before there was an applier."""

from extensions.apply.types import Action, ApplyError
from extensions.events.recording import record
from extensions.manifests.objects import Manifest
from extensions.models import InventoryItem
from extensions.reconcile.context import Pass, as_halt
from extensions.reconcile.desired import last_applied
from extensions.reconcile.inventory import applier_for, recording, target_for

READS_PER_THREAD, MOST_READERS = 5, 4
CRD_PAUSES = (0.02, 0.05, 0.1, 0.1, 0.15, 0.2, 0.3)


def write(run: Pass, item: InventoryItem, manifest: Manifest, *, dry_run: bool = False) -> Manifest:
    target = target_for(run, item.locator, manifest, last_applied(run, item))
    result = applier_for(run).apply(target, dry_run=dry_run)
    if error := result.error:
        raise as_halt(item.key, error) if isinstance(error, ApplyError) else error
    if result.action is Action.RECREATED and not dry_run:
        item = run.inventory()[item.key]
        with recording(run, item, created=result.live["metadata"]["uid"]):
            item.sealed_predecessor = ""
            item.save(update_fields=["sealed_predecessor"])
            message = f"{item} is recreated, because a field that cannot change has to."
            record(run.extension.subject, "Recreated", message)
    return result.live
