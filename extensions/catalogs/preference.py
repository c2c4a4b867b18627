"""The order in which OLM prefers the bundles of a catalog that would meet a requirement."""

from collections.abc import Iterator

from extensions.catalogs.dependencies import Provider, Requirement
from extensions.catalogs.model import Channel, Entry, Package


def best_provider(package: Package, requirement: Requirement) -> tuple[Channel, Entry] | None:
    """The default channel comes first, and then the others by name."""
    for channel in sorted(package.channels.values(), key=lambda one: (one.name != package.default_channel, one.name)):
        for entry in filter(None, map(package.entries.get, _from_head(channel))):
            if requirement.verdict(Provider(package.name, entry.version, frozenset(entry.provided_apis))):
                return channel, entry
    return None


def _from_head(channel: Channel) -> Iterator[str]:
    """Down the chain of `replaces`, without the entries that are skipped."""
    unseen = {edge.name: edge for edge in channel.edges}
    superseded = {name for edge in channel.edges for name in edge.predecessors}
    skipped = {name for edge in channel.edges for name in edge.skips}
    for head in [name for name in unseen if name not in superseded]:
        edge = unseen.pop(head, None)
        while edge:
            if edge.name not in skipped:
                yield edge.name
            edge = unseen.pop(edge.replaces, None)
