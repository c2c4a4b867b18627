"""How rights differ between two results, by coverage."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from extensions.rbac.rules import Permission, PermissionSet, Rule, permissions_of_scoped, scoped_rules


class Difference(NamedTuple):
    title: str
    added: list[Rule]
    removed: list[Rule]


def beyond(permissions: Iterable[Permission], others: Iterable[Permission]) -> set[Permission]:
    covering = PermissionSet(others)
    return {permission for permission in permissions if not covering.covers(permission)}


def differences(earlier: object | None, later: object, fields: Sequence[str]) -> list[Difference]:
    """For each of these lists of rules that changed. With nothing earlier, everything is added."""
    found = []
    for field in fields:
        before = permissions_of_scoped(getattr(earlier, field) if earlier else ())
        after = permissions_of_scoped(getattr(later, field))
        added, removed = beyond(after, before), beyond(before, after)
        if added or removed:
            found.append(Difference(field.capitalize(), scoped_rules(added), scoped_rules(removed)))
    return found
