"""Whether the extension's own objects are why the API server refuses another of them."""

from collections.abc import Iterator
from contextlib import suppress

from extensions.apply.collisions import Outgoing, is_consulted, is_taken, rivals
from extensions.kube.errors import ForbiddenError, KubeError, ObstructedError, WebhookError
from extensions.manifests.contents import pod_spec_path
from extensions.manifests.kinds import holds_user_data
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.models import InventoryItem
from extensions.reconcile.context import Desired, Pass


def is_self_inflicted(run: Pass, desired: Desired, error: KubeError) -> bool:
    """Whether admission went by something that the rest of the revision changes, or by an own webhook that is down."""
    changed = set(changing(run, desired))
    # A webhook's verdict is that of the pods behind it.
    may_relent = isinstance(error, WebhookError) or any(pod_spec_path(desired.objects[key]) for key in changed)
    return any(
        is_consulted(manifest, str(error))
        for key, manifest in desired.objects.items()
        if key in changed or (may_relent and "webhooks" in manifest)
    )


def in_the_way(run: Pass, desired: Desired, key: ObjectKey, error: KubeError) -> list[InventoryItem]:
    """The extension's other objects that must go or change before the API server takes this one."""
    refusal, wanted = str(error), desired.objects[key]
    outgoing = [
        item
        for item in run.inventory().values()
        if item.key != key and not holds_user_data(item.key) and not desired.is_settled(item)
    ]
    alike = [item for item in outgoing if item.key[:2] == key[:2]] if is_taken(refusal) else []
    judges = [item for item in outgoing if item.group == "admissionregistration.k8s.io"]
    candidates = [Outgoing(live, desired.objects.get(item.key)) for item, live in _read(run, alike)]
    return [
        *(run.inventory()[rival] for rival in rivals(candidates, wanted, refusal)),
        *(item for item, live in _read(run, judges) if is_consulted(live, refusal)),
    ]


def _read(run: Pass, items: list[InventoryItem]) -> Iterator[tuple[InventoryItem, Manifest]]:
    for item in items:
        with suppress(ForbiddenError, ObstructedError):
            if (live := run.installer.get(item.locator)) and live["metadata"]["uid"] == item.uid:
                yield item, live


def changing(run: Pass, desired: Desired) -> list[ObjectKey]:
    inventory = run.inventory()
    return [key for key in desired.objects if key not in inventory or not desired.is_applied(inventory[key])]
