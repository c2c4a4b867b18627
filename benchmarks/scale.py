"""Many small extensions on one cluster: installing them at once, their cost at rest, and watching against polling."""

import statistics
from collections import Counter
from collections.abc import Iterator

from benchmarks.report import Options, Row, figure, progress
from benchmarks.scale_fleet import TOOLS, Fleet
from benchmarks.scale_site import running_site
from benchmarks.scale_watching import Rest, observe_by, polled, watched

IDLE_SECONDS = 60
SHORT_IDLE_SECONDS = 25  # for the comparison alone


def measure(options: Options) -> Iterator[Row]:
    few, some, half, many = (_whole_teams(options.extensions // part) for part in (20, 10, 2, 1))
    with running_site(options.scratch) as site:
        fleet = Fleet(site)
        progress(f"installing {few}, which also warms every process up")
        fleet.install(few)
        yield _compared("watched", few, watched(fleet, SHORT_IDLE_SECONDS))
        yield _compared("polled", few, polled(fleet))

        at_some, at_many = (_install_afresh(fleet, size) for size in (some, many))
        times = f"{figure(1000 * at_many)} ms each, against {figure(1000 * at_some)} ms"
        yield Row(
            f"{many:,} installed at once: time for each, against {some:,}",
            at_many / at_some,
            "×",
            1.3,
            1,
            times,
        )
        installed = site.megabytes()
        rest = watched(fleet, IDLE_SECONDS)
        yield from _idle(many, rest, installed)
        yield _compared("watched", many, rest)
        yield _compared("polled", many, polled(fleet))

        progress(f"removing all but {half}")
        fleet.shrink(half)
        rest = watched(fleet, SHORT_IDLE_SECONDS)
        spread = f"{len(rest.repairs)} deletions; median {figure(statistics.median(rest.repairs))} s"
        yield Row(
            f"From a deletion to its repair among {half:,}, 95th percentile", rest.repair_p95, "s", 1, 0.3, spread
        )
        yield _compared("watched", half, rest)
        yield _compared("polled", half, polled(fleet))


def _whole_teams(size: int) -> int:
    return max(size // len(TOOLS), 1) * len(TOOLS)


def _install_afresh(fleet: Fleet, size: int) -> float:
    """The seconds for each."""
    observe_by(fleet, "watch")
    fleet.shrink(0)
    progress(f"installing {size}")
    return fleet.install(size) / size


def _idle(size: int, rest: Rest, installed: Counter[str]) -> Iterator[Row]:
    title = f"{size:,} idle"
    yield Row(f"{title}: writes to the cluster", rest.writes, "", 0, 0, f"The audit log, over {IDLE_SECONDS} s")
    yield Row(f"{title}: processor", rest.percent.total(), "% of a core", 10, 3, _by_role(rest.percent))
    memory = rest.megabytes | installed  # the greater of each, since the watcher was started anew in between
    yield Row(f"{title}: memory", memory.total(), "MB", 1500, 800, _by_role(memory))


def _compared(way: str, size: int, rest: Rest) -> Row:
    costs = (
        f"The watcher has {rest.connections} connections and {figure(rest.megabytes['watcher'])} MB",
        f"{figure(rest.requests_per_second)} requests a second",
        f"{figure(rest.percent.total())}% of a core",
        f"the API server has {figure(rest.api_server_megabytes)} MB live",
    )
    return Row(f"{size:,} {way}: repair, 95th percentile", rest.repair_p95, "s", detail="; ".join(costs))


def _by_role(amounts: Counter[str]) -> str:
    return ", ".join(f"{role} {figure(amount)}" for role, amount in amounts.most_common())
