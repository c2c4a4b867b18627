"""OLM's requirements, as tests on one bundle at a time, and the order in which it prefers those that meet one."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

from extensions.bundles.model import Api
from extensions.catalogs.model import Channel, Entry, Package
from extensions.catalogs.versions import Version, parse_catalog_range
from extensions.errors import InputError

DEEPEST = 20
LONGEST_QUOTE = 300
JUNCTIONS = {"all": "all of", "any": "one of", "not": "none of"}
FORMS = {"olm.package.required": "package", "olm.gvk.required": "gvk", "olm.label.required": "label"}

Verdict = bool | None  # None where only a person can tell


class Provider(NamedTuple):
    package: str
    version: str
    apis: Set[Api]


@dataclass(frozen=True)
class NeedsPackage:
    name: str
    versions: str

    def __str__(self) -> str:
        return f"the package {self.name} {self.versions}"

    def verdict(self, provider: Provider) -> Verdict:
        if provider.package != self.name:
            return False
        try:
            return Version.parse(provider.version) in parse_catalog_range(self.versions)
        except InputError:
            return None


@dataclass(frozen=True)
class NeedsApi:
    api: Api

    def __str__(self) -> str:
        group, version, kind = self.api
        return f"the API {kind} in " + f"{group}/{version}".removeprefix("/")

    def verdict(self, provider: Provider) -> Verdict:
        return self.api in provider.apis


@dataclass(frozen=True)
class Opaque:
    """A CEL rule, a label, or something that cannot be read."""

    description: str

    def __str__(self) -> str:
        return self.description

    def verdict(self, provider: Provider) -> Verdict:
        return None


@dataclass(frozen=True)
class Junction:
    kind: str
    parts: tuple["Requirement", ...]

    def __str__(self) -> str:
        return f"{JUNCTIONS[self.kind]} ({', '.join(map(str, self.parts))})"

    def verdict(self, provider: Provider) -> Verdict:
        verdicts = {part.verdict(provider) for part in self.parts}
        decisive = self.kind != "all"
        if decisive in verdicts:
            return self.kind == "any"
        return None if None in verdicts else self.kind != "any"


Requirement = NeedsPackage | NeedsApi | Opaque | Junction
UNREADABLE = Opaque("a bundle that meets a constraint of an unknown form")


def parse_requirement(stated: Mapping[str, Any]) -> Requirement:
    """From an OLM property. What cannot be read is left to a person, and never taken as met."""
    value = stated.get("value")
    return _constraint({FORMS[stated["type"]]: value} if stated["type"] in FORMS else value, DEEPEST)


def sought(requirement: Requirement) -> list[Requirement]:
    """The simple requirements inside, without those under a `not`."""
    if not isinstance(requirement, Junction):
        return [requirement]
    return [] if requirement.kind == "not" else [leaf for part in requirement.parts for leaf in sought(part)]


def _constraint(value: Any, depth: int) -> Requirement:
    match value:
        case {"package": {"packageName": str(name), "versionRange": str(versions)}}:
            return NeedsPackage(name, versions)
        case {"package": {"name": str(name), "versionRange": str(versions)}}:  # as OLM's manual spells it
            return NeedsPackage(name, versions)
        case {"gvk": {"version": str(version), "kind": str(kind)} as api}:
            return NeedsApi((str(api.get("group") or ""), version, kind))
        case {"cel": {"rule": str(rule)}}:
            return Opaque(f"a bundle that meets the CEL rule `{' '.join(rule.split())[:LONGEST_QUOTE]}`")
        case {"label": {"label": str(label)}}:
            return Opaque(f"a bundle with the label `{label[:LONGEST_QUOTE]}`")
    return _junction(value, depth) if isinstance(value, dict) and depth else UNREADABLE


def _junction(value: dict[str, Any], depth: int) -> Requirement:
    for kind in JUNCTIONS:
        match value.get(kind):
            case {"constraints": [_, *_] as parts}:
                return Junction(kind, tuple(_constraint(part, depth - 1) for part in parts))
    return UNREADABLE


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
