"""A survey's result as people read it: against another, and as a table of resources by verbs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from extensions.rbac.rules import Permission, PermissionSet, Rule, permissions_of_scoped, scoped_rules

if TYPE_CHECKING:
    from extensions.models import Survey

USUAL_VERBS = ("get", "list", "watch", "create", "update", "patch", "delete")
MARKS = ("needed", "spare", "missing")  # a later one takes the cell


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


class MatrixRow(NamedTuple):
    namespace: str
    resource: str
    names: list[str]  # empty for every name
    marks: tuple[str, ...]


class Matrix(NamedTuple):
    verbs: list[str]
    rows: list[MatrixRow]


def matrix_of(survey: "Survey") -> Matrix:
    """Rows with something spare or missing come first. Names with the same marks share a row."""
    cells: defaultdict[tuple[str, str, str | None], dict[str, str]] = defaultdict(dict)
    for mark in MARKS:
        for p in permissions_of_scoped(getattr(survey, mark)):
            cells[p.namespace, p.url or ".".join(filter(None, (p.resource, p.group))), p.name][p.verb] = mark
    verbs = [*USUAL_VERBS, *sorted({verb for marks in cells.values() for verb in marks} - set(USUAL_VERBS))]
    names = defaultdict(list)
    for (namespace, resource, name), marks in cells.items():
        names[namespace, resource, name is None, tuple(marks.get(verb, "") for verb in verbs)].append(name or "")
    rows = [
        MatrixRow(namespace, resource, [] if unnamed else sorted(named), marks)
        for (namespace, resource, unnamed, marks), named in names.items()
    ]
    return Matrix(verbs, sorted(rows, key=lambda row: (set(row.marks) <= {"needed", ""}, row)))
