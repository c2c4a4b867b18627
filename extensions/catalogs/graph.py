"""The upgrade graph of some channels of a package."""

import re
from collections import deque
from collections.abc import Iterable

from extensions.catalogs.model import Channel, Edge, Entry, Package
from extensions.catalogs.versions import Range, Version, parse_catalog_range
from extensions.errors import InputError


class Graph:
    def __init__(self, package: Package, channels: Iterable[Channel]) -> None:
        self._package = package
        self._edges = [edge for channel in channels for edge in channel.edges if edge.name in package.entries]
        self._versions = {name: Version.parse(entry.version) for name, entry in package.entries.items()}
        self._ranges = {edge.skip_range: _range_or_none(edge.skip_range) for edge in self._edges if edge.skip_range}
        self.entries = self._best_first(edge.name for edge in self._edges)

    def version(self, entry: Entry) -> Version:
        return self._versions[entry.name]

    def rank(self, entry: Entry) -> tuple[bool, Version]:
        return not entry.deprecation, self.version(entry)

    def listed(self, version: Version) -> list[Entry]:
        """The package's entries of this version, in any channel."""
        equal = [self._package.entries[name] for name, other in self._versions.items() if other == version]
        return [entry for entry in equal if entry.version == version.text] or equal

    def names_of(self, version: Version) -> list[str]:
        """What the edges call a version. Only its name can tell, once the catalog has dropped its entry."""
        if listed := self.listed(version):
            return [entry.name for entry in listed]
        number = re.escape(version.text.removeprefix("v")).replace(r"\+", "[-+._]")  # a name cannot hold a plus
        pattern = re.compile(rf"(?:^v?|[-._]v|(?<![0-9])[-._]|^{re.escape(self._package.name)}[-._]){number}$")
        named = {name for edge in self._edges for name in edge.predecessors}
        return sorted(name for name in named if name not in self._versions and pattern.search(name))

    def paths_from(self, version: Version) -> dict[str, list[Entry]]:
        """The fewest hops to each entry that can be reached, by name. Among equally few, the best hop comes first."""
        names = self.names_of(version)
        paths: dict[str, list[Entry]] = {}
        unused = [edge for edge in self._edges if edge.name not in names]
        queue: deque[tuple[list[str], Version, list[Entry]]] = deque([(names, version, [])])
        while queue:
            names, version, path = queue.popleft()
            for entry in self._best_first(edge.name for edge in unused if self._leads(edge, names, version)):
                paths[entry.name] = [*path, entry]
                queue.append(([entry.name], self.version(entry), paths[entry.name]))
            unused = [edge for edge in unused if edge.name not in paths]
        return paths

    def unreadable_ranges(self) -> list[Edge]:
        return [edge for edge in self._edges if edge.skip_range and not self._ranges[edge.skip_range]]

    def _leads(self, edge: Edge, names: list[str], version: Version) -> bool:
        if any(name in names for name in edge.predecessors):
            return True
        # An open range such as `>1.0.0` also holds later versions, which its author never meant to downgrade.
        skipped = self._ranges.get(edge.skip_range)
        return skipped is not None and version < self._versions[edge.name] and version in skipped

    def _best_first(self, names: Iterable[str]) -> list[Entry]:
        return sorted((self._package.entries[name] for name in dict.fromkeys(names)), key=self.rank, reverse=True)


def _range_or_none(text: str) -> Range | None:
    try:
        return parse_catalog_range(text)
    except InputError:
        return None
