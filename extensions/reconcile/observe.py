"""Health, and the moment at which a revision counts as installed."""

from collections.abc import Iterable

from django.db.models import Q
from django.utils import timezone

from extensions.events.recording import record
from extensions.manifests.identity import ObjectKey
from extensions.models import Health, InventoryItem, Reason
from extensions.planning.halts import Halt, listing
from extensions.reconcile.context import Desired, Pass
from extensions.reconcile.drift import is_let_go
from extensions.reconcile.health import HEALTHY, Verdict, has_probe, judge
from extensions.reconcile.pods import pod_trouble
from extensions.wake import wake


def observe(run: Pass, desired: Desired) -> None:
    require_health(run, desired, desired.objects)
    extension, revision = run.extension, desired.revision
    if (before := extension.installed_revision) == revision:
        return
    reason = "RolledBack" if revision.rollback_of else "Upgraded" if before else "Installed"
    origin = f", in place of {before.version or before.package} (revision {before.number})" if before else ""
    with run.lease.holding():
        run.lease.update(extension, installed_revision=revision)
        # Its next hop may be due, and others may have been waiting for it.
        waiting = Q(reason__in=(Reason.DEPENDENCY_MISSING, Reason.NEEDED_BY_OTHERS))
        wake(extension.cluster.extensions.filter(waiting | Q(pk=extension.pk, source__has_key="package")))
        revision.installed_at = timezone.now()
        revision.save(update_fields=["installed_at"])
        message = f"{revision.title} is ready as revision {revision.number}{origin}."
        record(extension.subject, reason, message, actor=revision.created_by)


def require_health(run: Pass, desired: Desired, keys: Iterable[ObjectKey]) -> None:
    inventory = run.inventory()
    present = [key for key in keys if not is_let_go(run, inventory[key], desired.objects[key])]
    ailing = [item for key in present if (item := _refreshed(run, desired, inventory[key])).health != Health.HEALTHY]
    if not ailing:
        return
    if desired.revision == run.extension.installed_revision:
        reason = Reason.UNHEALTHY
    else:
        reason = Reason.ROLLOUT_STUCK if any(item.health == Health.FAILING for item in ailing) else Reason.ROLLING_OUT
    raise Halt(reason, listing(f"{item}: {item.health_message}" for item in ailing))


def _refreshed(run: Pass, desired: Desired, item: InventoryItem) -> InventoryItem:
    """Read the whole object only where its health may have changed. Pods can fail without a change to it."""
    metadata = run.live(item.locator)
    version = metadata["resourceVersion"] if metadata else ""
    if version == item.resource_version and item.health == Health.HEALTHY:
        return item
    if metadata and not has_probe(item.key):
        verdict = judge(item.key, {"metadata": metadata})
    elif live := run.installer.get(item.locator):
        # `version` stays the one that was checked for drift, or the watcher could miss an edit.
        verdict = judge(item.key, live)
    else:
        verdict = Verdict(Health.FAILING, "it does not exist")
    if verdict != HEALTHY and (trouble := pod_trouble(run.installer, desired.objects[item.key])):
        verdict = Verdict(Health.FAILING, trouble)

    if (version, *verdict) != (item.resource_version, item.health, item.health_message):
        item.resource_version, item.health, item.health_message = version, *verdict
        with run.lease.holding():
            item.save(update_fields=["resource_version", "health", "health_message"])
    return item
