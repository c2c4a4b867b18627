# ruff: noqa: S608 (the queries are put together from constants)
"""What an installed fleet costs at rest, and how soon a deleted object or a widened grant is noticed."""

import random
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from http import HTTPStatus
from itertools import cycle

from benchmarks.scale_fleet import KINDS, Fleet, Member
from benchmarks.scale_site import PATIENCE_SECONDS, Site
from extensions.rbac.objects import role_and_binding
from tests.support import until

SAMPLES = 10
DELETIONS = 60
WIDENINGS = 12
SPOT_CHECK_INTERVAL = timedelta(minutes=4, seconds=30)
MEAN_WATCH_SECONDS = 270  # the watcher asks for 240 to 300


@dataclass
class Rest:
    percent: Counter[str]  # of one core, by role
    megabytes: Counter[str]
    requests_per_second: float
    writes: int
    connections: int
    api_server_megabytes: float


def at_rest(fleet: Fleet, seconds: float) -> Rest:
    """Once the watches are old enough to be opened again at their usual rate."""
    site, observed = fleet.site, "SELECT count(*) FROM extensions_observation"
    until(lambda: site.ask(observed) == KINDS * len(fleet.members), "every watch", PATIENCE_SECONDS, pause=1)
    age = "SELECT extract(epoch FROM now() - max(applied_at)) FROM extensions_extension WHERE name = ANY(%s)"
    time.sleep(max(MEAN_WATCH_SECONDS - float(site.ask(age, _names(site, "watch"))), 0))
    site.await_rest()
    _steady(site)
    began, before = time.monotonic(), site.cpu_seconds()
    with site.requests() as requests:
        time.sleep(seconds)
        used, seconds = site.cpu_seconds() - before, time.monotonic() - began
    percent = Counter({role: 100 * cpu / seconds for role, cpu in used.items()})
    load = requests.total() / seconds, requests["write"], site.watcher_sockets()
    return Rest(percent, site.megabytes(), *load, site.api_server_megabytes())


def watched_repairs(fleet: Fleet) -> list[float]:
    return [_time_repair(fleet.site, member) for member in _victims(fleet.site, "watch")]


def polled_repairs(fleet: Fleet) -> list[float]:
    """All are deleted at once, and are back after about one round of polls."""
    site = fleet.site
    gone = {
        member: time.monotonic() for member in _victims(site, "poll") if site.kube.call("DELETE", member.config_map)
    }
    return _seconds_until(gone, partial(_is_present, site))


@contextmanager
def widening(fleet: Fleet) -> Iterator[list[float]]:
    """Filled at the end with the seconds until each event. One is of the account that will wait longest."""
    site, rule = fleet.site, {"apiGroups": [""], "resources": ["secrets"], "verbs": ["list"]}
    latest = site.ask(
        "SELECT array_agg(namespace ORDER BY checked_at DESC)"
        " FROM extensions_serviceaccount JOIN extensions_accountreview ON account_id = id"
    )
    chosen = map(Member, latest[:: max(len(latest) // WIDENINGS, 1)])
    widened, noticed = {}, []
    for member, place in zip(chosen, cycle(("", "kube-system", None))):
        namespace = member.name if place is None else place
        fleet.apply(role_and_binding(f"by-hand-{member.name}", namespace, [rule], member.account.username), "hand")
        widened[str(member.account)] = time.time()
    yield noticed
    event = (
        "SELECT extract(epoch FROM min(created_at)) FROM extensions_event WHERE reason = 'GrantWidened' AND name = %s"
    )
    for account, moment in widened.items():
        noticed.append(float(until(partial(site.ask, event, account), "GrantWidened", 2400, pause=1)) - moment)


def _seconds_until(since: dict[Member, float], holds: Callable[[Member], bool]) -> list[float]:
    seconds: list[float] = []

    def holds_of_all() -> bool:
        seconds.extend(time.monotonic() - since.pop(member) for member in list(since) if holds(member))
        return not since

    until(holds_of_all, "the repairs", PATIENCE_SECONDS, pause=1)
    return seconds


def _steady(site: Site) -> None:
    """Spread resyncs, surveys and spot checks, as many rounds would. So a short window has its full share of each."""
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
    site.ask("UPDATE extensions_accountreview SET checked_at = now() - random() * %s", SPOT_CHECK_INTERVAL)


def _names(site: Site, method: str) -> list[str]:
    observed = "SELECT extension_id FROM extensions_observation WHERE method = %s"
    return site.ask(f"SELECT array_agg(name) FROM extensions_extension WHERE id IN ({observed})", method)


def _victims(site: Site, method: str) -> list[Member]:
    names = _names(site, method)
    return list(map(Member, random.sample(names, min(DELETIONS, len(names)))))


def _time_repair(site: Site, member: Member) -> float:
    """From asking for the deletion to seeing the object again."""
    time.sleep(0.2)
    began = time.monotonic()
    site.kube.call("DELETE", member.config_map)
    until(lambda: _is_present(site, member), f"the repair of {member.name}", PATIENCE_SECONDS, pause=0.01)
    return time.monotonic() - began


def _is_present(site: Site, member: Member) -> bool:
    return site.kube.request("GET", member.config_map)[0] == HTTPStatus.OK
