"""Many small extensions on one cluster: installing them, their cost at rest, and how soon a change is noticed."""

import statistics
from collections import Counter
from collections.abc import Iterator

from benchmarks.report import Options, Row, figure, progress
from benchmarks.scale_fleet import KINDS, Fleet
from benchmarks.scale_site import running_site
from benchmarks.scale_watching import Rest, at_rest, polled_repairs, watched_repairs, widening

IDLE_SECONDS = 60
WARMING_UP = 20


def measure(options: Options) -> Iterator[Row]:
    some, many = max(options.extensions // 10, WARMING_UP), options.extensions
    with running_site(options.scratch) as site:
        fleet = Fleet(site)
        fleet.configure(watch_budget=min(site.default_budget, many * KINDS // 2))  # so that a small run has polls too
        fleet.install(WARMING_UP)
        at_some, at_many = (_install_afresh(fleet, size) for size in (some, many))
        times = f"{figure(1000 * at_many)} ms each, against {figure(1000 * at_some)} ms"
        yield Row(f"{many:,} installed at once: time for each, against {some:,}", at_many / at_some, "×", 1.3, 1, times)

        progress("surveying every account")
        site.await_none("extensions_accountreview WHERE due_at <= now() OR lease IS NOT NULL")
        yield from _idle(many, at_rest(fleet, IDLE_SECONDS))

        with widening(fleet) as noticed:
            yield _repairs(f"watched among {many:,}", watched_repairs(fleet), must=0.14, aim=0.1)
            yield _repairs("beyond the watch budget", polled_repairs(fleet))
        detail = f"The longest of {len(noticed)}; median {figure(statistics.median(noticed) / 60)}"
        yield Row(f"A widened grant is noticed among {many:,}", max(noticed) / 60, "minutes", 30, 5, detail)


def _install_afresh(fleet: Fleet, size: int) -> float:
    """The seconds for each."""
    fleet.clear()
    progress(f"installing {size}")
    return fleet.install(size) / size


def _idle(size: int, rest: Rest) -> Iterator[Row]:
    title = f"{size:,} idle"
    yield Row(f"{title}: writes to the cluster", rest.writes, "", 0, 0, f"The audit log, over {IDLE_SECONDS} s")
    yield Row(f"{title}: processor", rest.percent.total(), "% of a core", 10, 5, _by_role(rest.percent))
    yield Row(f"{title}: memory", rest.megabytes.total(), "MB", 1500, 800, _by_role(rest.megabytes))
    load = f"{rest.connections} connections; the API server has {figure(rest.api_server_megabytes)} MB live"
    yield Row(f"{title}: requests", rest.requests_per_second, "a second", detail=load)


def _repairs(which: str, seconds: list[float], **limits: float) -> Row:
    p95 = statistics.quantiles(seconds, n=20, method="inclusive")[-1]
    spread = f"{len(seconds)} deletions; median {figure(statistics.median(seconds))} s"
    title = f"From a deletion to its repair, {which}, 95th percentile"
    return Row(title, p95, "s", limits.get("must"), limits.get("aim"), spread)


def _by_role(amounts: Counter[str]) -> str:
    return ", ".join(f"{role} {figure(amount)}" for role, amount in amounts.most_common())
