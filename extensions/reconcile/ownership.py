"""One object has one owner, and nothing foreign is overwritten or deleted."""

from collections.abc import Iterator
from typing import Any

from django.db import IntegrityError

from extensions.manifests.keepers import is_foreign, keeper_of, writers
from extensions.manifests.ownership import owner_of
from extensions.models import InventoryItem, Reason
from extensions.planning.halts import Halt, halt_if
from extensions.reconcile.context import Desired, Pass


def check_other_extensions(run: Pass, desired: Desired) -> None:
    extension = run.extension
    others = InventoryItem.objects.filter(cluster=extension.cluster, name__in={key.name for key in desired.objects})
    new = desired.objects.keys() - run.inventory().keys()
    nearby = others.filter(namespace__in={key.namespace for key in new}).select_related("extension")
    taken = [item for item in nearby if item.key in new]
    halt_if((f"{item} belongs to the extension {item.extension}." for item in taken), Reason.OWNERSHIP_CONFLICT)


def check_live_owners(run: Pass, desired: Desired) -> None:
    halt_if(_foreign_objects(run, desired), Reason.OWNERSHIP_CONFLICT)


def enter_in_inventory(run: Pass, desired: Desired) -> None:
    extension, inventory = run.extension, run.inventory()
    locators = {key: desired.locator(key) for key in desired.objects}
    new = [
        InventoryItem(
            extension=extension,
            cluster=extension.cluster,
            api_version=at.api_version,
            plural=at.plural,
            **key._asdict(),
        )
        for key, at in sorted(locators.items())  # one order for all workers, or two could deadlock
        if key not in inventory
    ]
    moved = [item for key, item in inventory.items() if locators.get(key, item.locator) != item.locator]
    for item in moved:
        item.api_version, item.plural = locators[item.key].api_version, locators[item.key].plural
    if not new and not moved:
        return
    try:
        with run.lease.holding():
            InventoryItem.objects.bulk_create(new)
            InventoryItem.objects.bulk_update(moved, ["api_version", "plural"])
            run.lease.update(extension, inventory_version=extension.inventory_version + 1)
    except IntegrityError:  # another extension's pass got there since the check
        check_other_extensions(run, desired)
        raise Halt(Reason.ROLLING_OUT, "Another extension was claiming the same objects.") from None


def is_owned(item: InventoryItem, live: dict[str, Any], extension: str) -> bool:
    """The UID still proves it after someone removed the label. The label does after a crash in mid-apply."""
    return live["uid"] == item.uid or owner_of(live) == extension


def _foreign_objects(run: Pass, desired: Desired) -> Iterator[str]:
    inventory, name = run.inventory(), run.extension.name
    for key in desired.objects:
        live = run.live(desired.locator(key))
        if not live or (key in inventory and is_owned(inventory[key], live, name)):
            continue
        if not is_foreign(key, live, name, desired.revision.package):
            continue
        keeper = keeper_of(key, live)
        if keeper.active or live["uid"] not in run.extension.adopted_uids:
            written_by = f", and was written by {tools}" if (tools := ", ".join(writers(live))) else ""
            yield f"{key} exists already, and is not this extension's. It is managed by {keeper}{written_by}."
