"""Chooses the bundle that a package should end on, finds the way there, and says why."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from extensions.catalogs.graph import Graph
from extensions.catalogs.model import Channel, Entry, Package
from extensions.catalogs.versions import Version, parse_user_range
from extensions.errors import InputError

_MAX_LISTED = 8


@dataclass(frozen=True)
class Installed:
    version: str


@dataclass(frozen=True)
class Resolution:
    bundle: Entry  # where it ends; only a name and a version, for an installed one that is no longer listed
    path: list[Entry]  # each hop; empty where the installed one stays
    explanation: list[str]


def resolve(
    package: Package,
    *,
    channels: Iterable[str] = (),
    version: str = "",
    installed: Installed | None = None,
    self_certified: bool = False,
) -> Resolution:
    """The newest bundle that is allowed and can be reached. One that is not deprecated beats any that is."""
    search = _Search(package, _channels(package, channels), version)
    if not installed:
        return search.install()
    current = Version.parse(installed.version)
    return search.jump(current) if self_certified else search.upgrade(current)


def _channels(package: Package, names: Iterable[str]) -> list[Channel]:
    wanted = list(dict.fromkeys(names)) or [package.default_channel]
    for name in wanted:
        if name not in package.channels:
            lack = f"no channel {name!r}" if name else "no default channel"
            raise InputError(f"{package.name} has {lack}. Choose from: {', '.join(sorted(package.channels))}.")
    return [package.channels[name] for name in wanted]


class _Search:
    def __init__(self, package: Package, channels: list[Channel], version: str) -> None:
        self._package = package
        self._channels = channels
        self._range = parse_user_range(version) if version else None
        self._graph = Graph(package, channels)
        self._allowed = [entry for entry in self._graph.entries if self._allows(self._graph.version(entry))]
        self._where = f"the channel{'s' if channels[1:] else ''} {', '.join(channel.name for channel in channels)}"
        self._scope = f"in {self._where}" + (f" within {version}" if version else "")

    def install(self) -> Resolution:
        best = self._best()
        return self._answer(best, [best], [f"{best.version} is the {self._superlative(best)} {self._scope}."])

    def jump(self, current: Version) -> Resolution:
        best = self._best()
        why = f"{best.version} is the {self._superlative(best)} {self._scope}."
        if best in self._graph.listed(current):
            return self._answer(best, [], [why, "It is installed already."])
        move = "downgrade" if self._graph.version(best) < current else "upgrade"
        return self._answer(best, [best], [why, f"The {move} from {current} is self-certified, so it needs no path."])

    def upgrade(self, current: Version) -> Resolution:
        graph = self._graph
        paths = graph.paths_from(current)
        running = self._running(current)
        best = next((entry for entry in self._allowed if entry.name in paths and graph.version(entry) >= current), None)
        # Between equals the installed one stays, or two builds that replace each other would take turns for ever.
        if self._allows(current) and (not best or graph.rank(best) <= (not running.deprecation, current)):
            return self._answer(running, [], list(self._why_it_stays(running, paths)), current, paths)
        if not best:
            raise self._stranded(current)
        path = paths[best.name]
        why = [f"{best.version} is the {self._superlative(best)} {self._scope} that {current} can be upgraded to."]
        if path[1:]:
            why.append(f"The path is {' → '.join([str(current), *(hop.version for hop in path)])}.")
        if outside := [hop for hop in path if not self._allows(graph.version(hop))]:
            why.append(f"It passes through {self._listing(outside)}, outside the range {self._range}.")
        return self._answer(best, path, why, current, paths)

    def _allows(self, version: Version) -> bool:
        return self._range is None or version in self._range

    def _best(self) -> Entry:
        if self._allowed:
            return self._allowed[0]
        problem = f"{self._package.name} has no version {self._scope}. It has {self._listing(self._graph.entries)}."
        elsewhere = [
            channel.name
            for channel in self._package.channels.values()
            if any(self._allows(Version.parse(entry.version)) for entry in Graph(self._package, [channel]).entries)
        ]
        raise InputError(problem + (f" These channels have one: {', '.join(elsewhere)}." if elsewhere else ""))

    def _running(self, current: Version) -> Entry:
        if listed := self._graph.listed(current):
            return listed[0]
        return Entry(next(iter(self._graph.names_of(current)), f"{self._package.name}.v{current}"), current.text)

    def _stranded(self, current: Version) -> InputError:
        move = "Going back to" if self._graph.version(self._best()) < current else "Moving to"
        return InputError(
            f"{self._package.name} {current} is installed, and no upgrade path leads from it to a version "
            f"{self._scope}. {move} {self._best().version} needs the upgrade policy SelfCertified."
        )

    def _why_it_stays(self, running: Entry, paths: dict[str, list[Entry]]) -> Iterator[str]:
        current = Version.parse(running.version)
        if any(self._graph.version(entry) > current for entry in self._graph.entries):
            yield f"{current} stays installed, although there are newer versions in {self._where}."
        else:
            yield f"{current} is up to date: nothing in {self._where} is newer."
        if running.name not in self._package.entries:
            yield f"The catalog no longer lists {current}."
        if older := [entry for entry in self._allowed if entry.name in paths and self._graph.version(entry) < current]:
            yield f"Not {self._listing(older)}: the catalog leads there from {current}, but that is a downgrade."

    def _superlative(self, best: Entry) -> str:
        passed = any(
            self._graph.version(entry) > self._graph.version(best) for entry in self._allowed if entry.deprecation
        )
        return "newest version, deprecated ones aside," if passed and not best.deprecation else "newest version"

    def _answer(
        self,
        bundle: Entry,
        path: list[Entry],
        why: list[str],
        current: Version | None = None,
        paths: dict[str, list[Entry]] | None = None,
    ) -> Resolution:
        passed_over = self._why_not_newer(Version.parse(bundle.version), current, paths)
        return Resolution(bundle, path, [*why, *passed_over, *self._deprecations(path or [bundle])])

    def _why_not_newer(
        self, chosen: Version, current: Version | None, paths: dict[str, list[Entry]] | None
    ) -> Iterator[str]:
        causes: dict[str, list[Entry]] = {}
        unreachable = set()
        for entry in self._graph.entries:
            if (version := self._graph.version(entry)) <= chosen:
                continue
            if not self._allows(version):
                cause = f"outside the range {self._range}"
                cause += ", which admits a prerelease only if it names one" if version.is_prerelease else ""
            elif paths is not None and entry.name not in paths:
                cause = f"no path of replaces, skips or skipRange leads there from {current} in {self._where}"
                unreachable.add(entry.name)
            else:
                cause = "deprecated"
            causes.setdefault(cause, []).append(entry)
        for cause, entries in causes.items():
            yield f"Not {self._listing(entries)}: {cause}."
        if ignored := {edge.name for edge in self._graph.unreadable_ranges()} & unreachable:
            yield f"The skipRange of {self._listing(map(self._package.entries.__getitem__, ignored))} is not valid."
        offered = {entry.name for entry in self._graph.entries}
        others = [entry for entry in self._package.entries.values() if entry.name not in offered]
        if newer := [entry for entry in others if self._graph.version(entry) > chosen]:
            yield f"Not {self._listing(newer)}: not in {self._where}."

    def _deprecations(self, entries: list[Entry]) -> list[str]:
        notices = [
            (f"The package {self._package.name}", self._package.deprecation),
            *((f"The channel {channel.name}", channel.deprecation) for channel in self._channels),
            *((entry.version, entry.deprecation) for entry in entries),
        ]
        return [f"{subject} is deprecated: {' '.join(message.split())}" for subject, message in notices if message]

    def _listing(self, entries: Iterable[Entry]) -> str:
        versions = [entry.version for entry in sorted(entries, key=self._graph.version, reverse=True)]
        more = f" and {len(versions) - _MAX_LISTED} more" if len(versions) > _MAX_LISTED else ""
        return (", ".join(versions[:_MAX_LISTED]) or "none") + more
