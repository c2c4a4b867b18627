"""Lays out a channel's upgrade graph with one row for each version, so that it grows only downwards."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

from django.utils.text import Truncator

from extensions.catalogs.model import Channel, Edge, Entry, Package
from extensions.catalogs.versions import Version, parse_catalog_range
from extensions.errors import InputError

ROW = 36
SPINE = 72  # where the dots are; the arcs stay to its left
CLEARANCE = 7  # between an arrow and its dot
CHARACTER = 8  # no label's is wider, on average
LONGEST_NOTE = 60


@dataclass(frozen=True)
class Arrow:
    kind: str  # replaces or skips
    path: str


@dataclass(frozen=True)
class Node:
    entry: Entry
    y: int
    note: str
    arrows: tuple[Arrow, ...]

    @property
    def short_note(self) -> str:
        return Truncator(self.note).chars(LONGEST_NOTE)


@dataclass(frozen=True)
class Picture:
    nodes: list[Node]
    width: int
    height: int
    spine: int = SPINE


def draw(package: Package, channel: Channel) -> Picture:
    """Of all that a version skips, only the oldest gets an arrow. Every one would be thousands of lines."""
    edges = {edge.name: edge for edge in channel.edges if edge.name in package.entries}
    versions = {name: Version.parse(package.entries[name].version) for name in edges}
    rows = {name: row for row, name in enumerate(sorted(edges, key=versions.__getitem__, reverse=True))}
    nodes = [
        Node(
            package.entries[name],
            _middle(row),
            "; ".join(_notes(package, edges[name], rows)),
            tuple(_arrows(edges[name], rows, versions)),
        )
        for name, row in rows.items()
    ]
    longest = max((len(node.entry.version) + len(node.short_note) for node in nodes), default=0)
    return Picture(nodes, SPINE + ROW + longest * CHARACTER, len(nodes) * ROW)


def _arrows(edge: Edge, rows: dict[str, int], versions: dict[str, Version]) -> Iterator[Arrow]:
    if edge.replaces in rows and edge.replaces != edge.name:
        yield Arrow("replaces", _path(rows[edge.replaces], rows[edge.name]))
    skipped = {*edge.skips, *_in_skip_range(edge, versions)} & rows.keys() - {edge.name, edge.replaces}
    if skipped:
        yield Arrow("skips", _path(max(rows[name] for name in skipped), rows[edge.name]))


def _in_skip_range(edge: Edge, versions: dict[str, Version]) -> list[str]:
    if not edge.skip_range:
        return []
    try:
        skipped = parse_catalog_range(edge.skip_range)
    except InputError:
        return []
    return [name for name, version in versions.items() if version < versions[edge.name] and version in skipped]


def _notes(package: Package, edge: Edge, rows: dict[str, int]) -> Iterator[str]:
    def label(name: str) -> str:
        return package.entries[name].version if name in package.entries else name.removeprefix(f"{package.name}.v")

    if package.entries[edge.name].deprecation:
        yield "deprecated"
    if edge.replaces and rows.get(edge.replaces) != rows[edge.name] + 1:
        yield f"replaces {label(edge.replaces)}"
    if edge.skip_range:
        yield f"from {edge.skip_range}"
    if edge.skips:
        yield f"skips {', '.join(map(label, edge.skips))}"


def _path(start: int, end: int) -> str:
    if start == end + 1:
        return f"M{SPINE} {_middle(start) - CLEARANCE}V{_middle(end) + CLEARANCE}"
    side, bend = SPINE - CLEARANCE, max(-12, SPINE - round(24 * sqrt(abs(start - end))))
    return f"M{side} {_middle(start)}C{bend} {_middle(start)} {bend} {_middle(end)} {side} {_middle(end)}"


def _middle(row: int) -> int:
    return row * ROW + ROW // 2
