"""Fetches the dependencies that a chart lacks, at the versions of its lock, as `helm dependency build` does."""

import re
from collections.abc import Callable

from extensions.bundles.files import Collector, Files
from extensions.bundles.helm.chart import read_metadata
from extensions.catalogs.versions import Version, parse_chart_range
from extensions.charts.dependencies import SUBCHARTS, Dependency, lock_name, locked_dependencies, missing_dependencies
from extensions.errors import InputError
from extensions.ingest.artifacts import fresh, naming
from extensions.ingest.charts import fetch_chart
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import quoted
from extensions.registry.transport import Deadline

LOCAL = "file://"
UPDATE = "Run `helm dependency update`, and keep the lock that it writes."
_ALIASES = ("@", "alias:")  # names from someone's `helm repo add`, for which the lock has the URL
_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,252}", re.ASCII)

Neighbours = Callable[[str], Files]  # the complete chart at a path that is relative to this one


def completed(files: Files, access: RegistryAccess, deadline: Deadline, neighbours: Neighbours | None = None) -> Files:
    """With each missing dependency unpacked under charts/. What is no chart, or lacks none, comes back as it is."""
    if not (wanted := _locked(files)):
        return files
    collector = Collector("the chart with its dependencies")
    _gather(collector, "", files)
    for dependency in wanted:
        with naming(f"the dependency {dependency.name}"):
            subchart = _fetch(dependency, access, deadline, neighbours)
        folder = f"{SUBCHARTS}/{dependency.name}/"
        if any(path.startswith(folder) for path in collector.files):  # another version of it, under an alias
            folder = f"{SUBCHARTS}/{dependency.name}-{_version_of(subchart)}/"
        _gather(collector, folder, subchart)
    return collector.files


def _locked(files: Files) -> list[Dependency]:
    """Each dependency that is missing, and a remote one as its lock has it. The commit fixes a neighbour."""
    if not (missing := missing_dependencies(files)):
        return []
    if odd := [each.name for each in missing if not _NAME.fullmatch(each.name)]:
        raise InputError(f"{quoted(odd[0])} is not a name that a dependency can have.")
    if homeless := [each.name for each in missing if not each.repository]:
        raise InputError(f"{SUBCHARTS}/ lacks {', '.join(homeless)}, for which the chart names no repository.")
    found = [each for each in missing if each.repository.startswith(LOCAL)]
    if not (remote := [each for each in missing if each not in found]):
        return list(dict.fromkeys(found))
    if (lock := locked_dependencies(files)) is None:
        names = ", ".join(each.name for each in remote)
        raise InputError(f"{SUBCHARTS}/ lacks {names}, and there is no {lock_name(files)} to fetch by. {UPDATE}")
    for each in remote:
        # In order, since a chart may name one dependency twice, with ranges that overlap.
        if not (entry := next((entry for entry in lock if _satisfies(entry, each)), None)):
            asked = f"{each.name} within {quoted(each.version)} from the repository that the chart names"
            raise InputError(f"{lock_name(files)} is out of date: it has no {asked}. {UPDATE}")
        lock.remove(entry)
        found.append(entry)
    return list(dict.fromkeys(found))


def _satisfies(entry: Dependency, asked: Dependency) -> bool:
    is_same_place = entry.repository.rstrip("/") == asked.repository.rstrip("/")
    if entry.name != asked.name or not (is_same_place or asked.repository.startswith(_ALIASES)):
        return False
    return _is_within(entry.version, asked)


def _is_within(text: str, asked: Dependency) -> bool:
    version = Version.of_chart(text)
    return version is not None and version in parse_chart_range(asked.version or ">=0.0.0-0")


def _fetch(dependency: Dependency, access: RegistryAccess, deadline: Deadline, neighbours: Neighbours | None) -> Files:
    if not dependency.repository.startswith(LOCAL):
        return fresh(fetch_chart(dependency.repository, dependency.name, dependency.version, access, deadline))
    if not neighbours:
        raise InputError(f"{LOCAL} works only in Git. Run `helm dependency build` before you package the chart.")
    neighbour = neighbours(dependency.repository.removeprefix(LOCAL))
    if not _is_within(version := _version_of(neighbour), dependency):
        raise InputError(f"its version {quoted(version)} is not within {quoted(dependency.version)}.")
    return neighbour


def _version_of(chart: Files) -> str:
    return str(read_metadata(chart)["version"])


def _gather(collector: Collector, folder: str, files: Files) -> None:
    for name, content in files.items():
        if path := collector.admit(folder + name, len(content)):
            collector.add(path, content)
