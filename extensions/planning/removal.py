"""What an uninstall would do. Nothing is changed."""

from typing import Any

from extensions.kube.discovery import Locator
from extensions.kube.errors import KubeError, UnreachableError
from extensions.kube.installer import InstallerClient
from extensions.manifests.kinds import holds_user_data, is_crd
from extensions.models import Extension, InventoryItem, UninstallPolicy
from extensions.planning.dependencies import dependents_of
from extensions.planning.plans import named


def removal_plan(extension: Extension, policy: str) -> dict[str, Any]:
    """`custom_resources` are those that would go. A count is None where the installer cannot take it."""
    inventory = list(extension.inventory.all())
    doomed = [item for item in inventory if _goes(item, UninstallPolicy(policy))]
    dependents = [] if policy == UninstallPolicy.ORPHAN else dependents_of(extension)
    return {
        "policy": str(policy),
        "deleted": [named(item.key) for item in doomed],
        "kept": [named(item.key) for item in inventory if item not in doomed],
        "custom_resources": _counts(extension, [item for item in doomed if is_crd(item.key)]),
        "needed_by": sorted({dependent.package for dependent in dependents}),  # `plan_removal` hides other teams'
    }


def _goes(item: InventoryItem, policy: UninstallPolicy) -> bool:
    if is_crd(item.key):
        return policy == UninstallPolicy.REMOVE_ALL
    return policy != UninstallPolicy.ORPHAN and not holds_user_data(item.key)


def _counts(extension: Extension, crds: list[InventoryItem]) -> list[dict[str, Any]]:
    counts: dict[str, int] = {}
    for item in crds:
        try:
            counts[item.name] = _count(extension, item)
        except UnreachableError:
            break  # each further try would wait as long
        except KubeError:
            continue
    return [{"crd": item.name, "count": counts.get(item.name)} for item in crds]


def _count(extension: Extension, item: InventoryItem) -> int:
    installer = InstallerClient(extension.cluster.endpoint(), extension.service_account.account)
    if not (crd := installer.get(item.locator)):
        return 0
    spec = crd["spec"]
    version = max(spec["versions"], key=lambda version: (version["served"], version["storage"]))
    return installer.count(Locator(f"{spec['group']}/{version['name']}", spec["names"]["plural"]))
