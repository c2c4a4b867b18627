"""Choosing the watches of one cluster: what each account allows, as far as the budget goes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from extensions.models import Method
from extensions.watcher.targets import Demand, WatchedScope, WatchTarget
from extensions.watcher.watch import Standing, Watch


class Way(NamedTuple):
    method: str
    why: str = ""
    by_watcher: bool = False

    @property
    def takes_passes(self) -> bool:
        return self.method == Method.POLL and not self.by_watcher


Ways = dict[WatchedScope, Way]


@dataclass
class Plan:
    targets: set[WatchTarget] = field(default_factory=set)  # the denied ones too, since they are asked for again
    ways: dict[int, Ways | None] = field(default_factory=dict)  # by extension; None while its watches are starting
    polled: set[int] = field(default_factory=set)  # the extensions beyond the budget


def make_plan(demands: Mapping[int, Demand], watches: Mapping[WatchTarget, Watch], budget: int) -> Plan:
    """Extensions are served in the order given, so a newcomer never takes a watch from an older one."""
    denied = {target for target, watch in watches.items() if watch.standing == Standing.DENIED}
    beyond_budget = Way(
        Method.POLL, f"Its watches do not fit in the cluster's watch budget of {budget}.", by_watcher=True
    )
    plan = Plan()
    held: set[WatchTarget] = set()
    for extension_id, demand in demands.items():
        chosen = {
            kind: objects if kind.scope.is_secret or kind in denied else [kind] for kind, objects in demand.items()
        }
        wanted = {target for targets in chosen.values() for target in targets}
        # Kept even beyond the budget: a denial that was forgotten would make the extension fit again, and flap.
        plan.targets |= denied & (wanted | demand.keys())
        if len(held) + len(more := wanted - denied - held) > budget:
            plan.ways[extension_id] = {kind.scope: beyond_budget for kind in demand}
            plan.polled.add(extension_id)
            continue
        held |= more
        starting = any(target not in watches or watches[target].standing == Standing.STARTING for target in wanted)
        plan.ways[extension_id] = (
            None if starting else {kind.scope: _way(kind, targets, watches) for kind, targets in chosen.items()}
        )
    plan.targets |= held
    return plan


def _way(kind: WatchTarget, targets: list[WatchTarget], watches: Mapping[WatchTarget, Watch]) -> Way:
    for target in targets:
        watch = watches[target]
        if watch.standing == Standing.DOWN:
            return Way(Method.POLL, f"The watch is down. {watch.trouble}")
        if watch.standing == Standing.DENIED:
            return Way(Method.POLL, f"{_denial(kind)}, not even {target.locator.name} by name.")
    if targets == [kind]:
        return Way(Method.WATCH, "The account may list and watch this kind.")
    if kind.scope.is_secret:
        return Way(Method.NAMED, "Secrets are watched by name, since listing them would mean reading them all.")
    return Way(Method.NAMED, f"{_denial(kind)}, except by name.")


def _denial(kind: WatchTarget) -> str:
    where = f"in {kind.scope.namespace}" if kind.scope.namespace else "across the cluster"
    return f"{kind.account} may not list and watch {kind.locator.plural} {where}"
