"""A survey as a table of resources by verbs."""

from collections import defaultdict
from typing import NamedTuple

from extensions.models import Survey
from extensions.rbac.rules import permissions_of_scoped

USUAL_VERBS = ("get", "list", "watch", "create", "update", "patch", "delete")
MARKS = ("needed", "spare", "missing")  # a later one takes the cell


class Row(NamedTuple):
    namespace: str
    resource: str
    names: list[str]  # empty for every name
    marks: tuple[str, ...]


class Matrix(NamedTuple):
    verbs: list[str]
    rows: list[Row]


def matrix_of(survey: Survey) -> Matrix:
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
        Row(namespace, resource, [] if unnamed else sorted(named), marks)
        for (namespace, resource, unnamed, marks), named in names.items()
    ]
    return Matrix(verbs, sorted(rows, key=lambda row: (set(row.marks) <= {"needed", ""}, row)))
