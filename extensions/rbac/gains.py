"""The rights that one set of objects has and another lacks, compared by coverage and not by text."""

from collections.abc import Sequence
from typing import Any

from extensions.manifests.identity import Manifest, ObjectKey
from extensions.rbac.objects import is_role
from extensions.rbac.rules import PermissionSet, permissions_of


def gains(before: Sequence[Manifest], after: Sequence[Manifest]) -> list[dict[str, Any]]:
    had = _in_roles(before)
    return [{"description": text} for text in sorted(str(p) for p in _in_roles(after) if not had.covers(p))]


def _in_roles(manifests: Sequence[Manifest]) -> PermissionSet:
    roles = [(key, manifest) for manifest in manifests if is_role(key := ObjectKey.of(manifest))]
    return PermissionSet(p for key, role in roles for p in permissions_of(role.get("rules"), key.namespace))
