"""What applying a revision would change, as plain data that shows no Secret's values."""

from collections.abc import Sequence
from typing import Any

from extensions.manifests.kinds import holds_user_data
from extensions.manifests.live.immutables import immutable_changes, may_be_recreated
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.models import Extension, Revision
from extensions.planning.differences import differences
from extensions.rbac.changes.gains import gains, losses

Plan = dict[str, Any]


def plan_of(extension: Extension, revision: Revision, manifests: Sequence[Manifest]) -> Plan:
    """Against the revision that is on the cluster. The revision need not be stored."""
    running = extension.applied_revision
    before = running.manifests if running else []
    # A stored revision's gains date from when it was made, and another may have been applied since.
    return {
        "from_revision": running.number if running else None,
        **fates(before, manifests),
        "permissions_added": gains(before, manifests),
        "permissions_removed": losses(before, manifests),
        "findings": [finding | {"waiver": revision.waivers.get(finding["id"])} for finding in revision.findings],
        "warnings": list(revision.warnings),
        "waits_because": list(revision.waits_because),
    }


def named(key: ObjectKey) -> dict[str, Any]:
    return key._asdict()


def fates(before: Sequence[Manifest], after: Sequence[Manifest]) -> dict[str, list[dict[str, Any]]]:
    old, new = ({ObjectKey.of(manifest): manifest for manifest in side} for side in (before, after))
    plan: dict[str, list[dict[str, Any]]] = {fate: [] for fate in ("added", "changed", "recreated", "pruned", "kept")}
    for key, _, fields, more in differences(before, after):
        if key not in old:
            plan["added"].append(named(key))
        elif key not in new:
            plan["kept" if holds_user_data(key) else "pruned"].append(named(key))
        else:
            immutable = immutable_changes(old[key], new[key])
            fate = "recreated" if immutable and may_be_recreated(new[key]) else "changed"
            plan[fate].append(named(key) | {"fields": fields, "more_fields": more, "immutable_fields": immutable})
    return plan
