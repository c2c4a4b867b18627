"""Writing one object, where a plain apply is not enough."""

from contextlib import suppress
from functools import reduce

from extensions.events.recording import record
from extensions.kube.errors import ConflictError, ImmutableError
from extensions.manifests.identity import Manifest
from extensions.manifests.immutables import may_be_recreated
from extensions.manifests.managers import others_claims
from extensions.manifests.paths import Path, pointer, value_at, without
from extensions.manifests.retention import is_crd
from extensions.manifests.tolerance import additions, ignored_paths, yielding
from extensions.manifests.workloads import pod_spec_path
from extensions.models import InventoryItem, Reason
from extensions.planning.halts import Halt
from extensions.reconcile.context import Pass
from extensions.reconcile.crds import clear_conversion, has_conversion_webhook
from extensions.reconcile.fencing import fenced, recording

CONFLICTS_TO_BEAR = 5


def write(run: Pass, item: InventoryItem, manifest: Manifest) -> Manifest:
    checked = _uid(run, item)
    for _ in range(CONFLICTS_TO_BEAR):
        with suppress(ConflictError):  # usually a controller, writing the object's status
            return _write_if_unchanged(run, item, manifest)
        run.forget(item.locator)
        if _uid(run, item) not in (checked, None):
            raise Halt(Reason.ROLLING_OUT, f"{item} has just been created by someone else.")
    return _write_if_unchanged(run, item, manifest)


def _uid(run: Pass, item: InventoryItem) -> str | None:
    return (run.live(item.locator) or {}).get("uid")


def _write_if_unchanged(run: Pass, item: InventoryItem, manifest: Manifest) -> Manifest:
    try:
        return _apply(run, item, _make_way(run, item, manifest))
    except ImmutableError:
        if not may_be_recreated(manifest) or not (live := run.live(item.locator)):
            raise
    run.lease.check()
    run.installer.delete(item.locator, live["uid"])
    with recording(run, item):
        record(run.extension.subject, "Recreated", f"{item} is recreated, because a field that cannot change has to.")
    run.remember(item.locator, None)
    return _apply(run, item, manifest)


def _apply(run: Pass, item: InventoryItem, manifest: Manifest) -> Manifest:
    """Read, check the lease, write: whatever a later pass does then comes after the read, and fails this write."""
    live = run.live(item.locator)
    run.lease.check()
    return run.installer.apply(item.locator, fenced(manifest, live))


def _make_way(run: Pass, item: InventoryItem, manifest: Manifest) -> Manifest:
    """Remove what others must not add to a live object, and return a manifest that spares what they may do."""
    if not (metadata := run.live(item.locator)):
        return manifest
    ignored = ignored_paths(item.key, run.extension.drift["ignore"])
    if not (ignored or others_claims(metadata)) or not (live := run.installer.get(item.locator)):
        return manifest
    if is_crd(item.key) and not has_conversion_webhook(manifest):
        clear_conversion(run, item, live)
    _remove_additions(run, item, manifest, live, ignored)
    return yielding(manifest, live, ignored)


def _remove_additions(run: Pass, item: InventoryItem, manifest: Manifest, live: Manifest, ignored: list[Path]) -> None:
    if (added := additions(manifest, live, ignored)) and (pod := pod_spec_path(manifest)):
        cleared = reduce(without, (change.path for change in added), live)
        unchanged = {"op": "replace", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]}
        run.lease.check()
        run.installer.patch(
            item.locator, [unchanged, {"op": "replace", "path": pointer(pod), "value": value_at(cleared, pod)}]
        )
        run.forget(item.locator)
