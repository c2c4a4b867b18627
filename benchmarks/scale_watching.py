# ruff: noqa: S608 (the queries are put together from constants)
"""What an installed fleet costs at rest, and how soon it is repaired, when it is watched and when it is polled."""

import random
import statistics
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus

from benchmarks.scale_fleet import TOOLS, Fleet, Member
from benchmarks.scale_site import PATIENCE_SECONDS, Site
from tests.support import until

KINDS = 3
MEAN_WATCH_SECONDS = 240  # the watcher asks for 180 to 300
SAMPLES = 10
DELETIONS = 60


@dataclass
class Rest:
    percent: Counter[str] = field(default_factory=Counter)  # of one core, by role
    megabytes: Counter[str] = field(default_factory=Counter)
    requests_per_second: float = 0
    writes: int = 0
    connections: int = 0
    api_server_megabytes: float = 0
    repairs: list[float] = field(default_factory=list)

    @property
    def repair_p95(self) -> float:
        return statistics.quantiles(self.repairs, n=20, method="inclusive")[-1]


def watched(fleet: Fleet, seconds: float) -> Rest:
    site, watches = fleet.site, len(fleet.members) // len(TOOLS) * KINDS
    observe_by(fleet, "watch")
    site.restart_watcher()
    before = site.cpu_seconds()["watcher"]
    until(
        lambda: site.watcher_threads() > watches and site.watcher_sockets() >= watches, "watches", PATIENCE_SECONDS, 1
    )
    opening_seconds = site.cpu_seconds()["watcher"] - before
    _steady(site)
    with _resting(site) as rest:
        time.sleep(seconds)
    # No watch is old enough to be opened again within the window, so that is added, at the cost of its first opening.
    rest.percent["reopening"] = 100 * opening_seconds / MEAN_WATCH_SECONDS
    rest.requests_per_second += watches / MEAN_WATCH_SECONDS
    rest.repairs = [_time_repair(site, member) for member in _victims(fleet)]
    return rest


def polled(fleet: Fleet) -> Rest:
    """The window lasts until every deletion is repaired, which is about one round of polls."""
    site = fleet.site
    observe_by(fleet, "poll")
    site.restart_watcher()
    _steady(site)
    with _resting(site) as rest:
        gone = {member: time.monotonic() for member in _victims(fleet) if site.kube.call("DELETE", member.config_map)}

        def all_are_back() -> bool:
            rest.repairs += [time.monotonic() - gone.pop(each) for each in list(gone) if _is_present(site, each)]
            return not gone

        until(all_are_back, "the repairs", PATIENCE_SECONDS, pause=1)
    observe_by(fleet, "watch")
    return rest


def observe_by(fleet: Fleet, method: str) -> None:
    """A budget of 0 has everything polled."""
    site = fleet.site
    fleet.configure(watch_budget=site.default_budget if method == "watch" else 0)
    observed = "SELECT count(*) FROM extensions_observation WHERE method = %s"
    until(lambda: site.ask(observed, method) == KINDS * len(fleet.members), method, PATIENCE_SECONDS, pause=0.25)
    fleet.call_off_passes()
    fleet.site.await_rest()


def _steady(site: Site) -> None:
    """Spread resyncs or polls, and surveys, as many rounds would. So a short window has its full share of each."""
    schedules = {
        "extensions_accountreview": ("account_id", "surveyed_at"),
        "extensions_extension": ("id", "reconciled_at"),
    }
    periods = {}
    for table, (key, done_at) in schedules.items():
        # The period is what the product itself chooses for a few rows that are made due.
        began = site.ask("SELECT now()")
        sampled = f"{key} IN (SELECT {key} FROM {table} ORDER BY 1 LIMIT {SAMPLES})"
        site.ask(f"UPDATE {table} SET due_at = now() WHERE {sampled}")
        site.await_none(f"{table} WHERE {sampled} AND coalesce({done_at} < '{began}', true)")
        periods[table] = site.ask(f"SELECT avg(due_at - {done_at}) FROM {table} WHERE {sampled}")
    for table, (key, _) in schedules.items():
        turns = f"SELECT {key}, (row_number() OVER (ORDER BY random()) - 0.5) / count(*) OVER () AS turn FROM {table}"
        spread = f"UPDATE {table} SET due_at = now() + turn * %s FROM ({turns}) AS t WHERE t.{key} = {table}.{key}"
        site.ask(spread, periods[table])


@contextmanager
def _resting(site: Site) -> Iterator[Rest]:
    rest, began, before = Rest(), time.monotonic(), site.cpu_seconds()
    with site.requests() as requests:
        yield rest
        used, seconds = site.cpu_seconds() - before, time.monotonic() - began
    rest.percent.update({role: 100 * cpu / seconds for role, cpu in used.items()})
    rest.requests_per_second, rest.writes = requests.total() / seconds, requests["write"]
    rest.megabytes, rest.connections = site.megabytes(), site.watcher_sockets()
    rest.api_server_megabytes = site.api_server_megabytes()


def _victims(fleet: Fleet) -> list[Member]:
    return random.sample(fleet.members, min(DELETIONS, len(fleet.members)))


def _time_repair(site: Site, member: Member) -> float:
    """From asking for the deletion to seeing the object again."""
    time.sleep(0.2)
    began = time.monotonic()
    site.kube.call("DELETE", member.config_map)
    until(lambda: _is_present(site, member), f"the repair of {member.name}", PATIENCE_SECONDS, pause=0.01)
    return time.monotonic() - began


def _is_present(site: Site, member: Member) -> bool:
    return site.kube.request("GET", member.config_map)[0] == HTTPStatus.OK
