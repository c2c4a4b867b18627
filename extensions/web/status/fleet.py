"""How many extensions are in each state, on each cluster."""

from collections import Counter, defaultdict
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Count

from extensions.models import Extension, State

READY_FIRST = sorted(State, key=lambda state: state != State.READY)


class Share(NamedTuple):
    """Its measures are percentages of the bar."""

    state: State
    extensions: int
    left: float
    width: float


class Spread(NamedTuple):
    cluster: str
    total: int
    ready: int
    shares: list[Share]


def states_of(user: User) -> tuple[Spread, list[Spread]]:
    """Over all clusters, and on each: first where the most are not ready."""
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    grouped = Extension.objects.visible_to(user).order_by().values_list("cluster__name", "state").annotate(Count("pk"))
    for cluster, state, count in grouped:
        counts[cluster][state] = count
    spreads = [_spread(cluster, found) for cluster, found in counts.items()]
    overall = _spread("", sum(counts.values(), Counter[str]()))
    return overall, sorted(spreads, key=lambda spread: (spread.ready - spread.total, spread.cluster))


def _spread(cluster: str, counts: Counter[str]) -> Spread:
    shares, left = [], 0.0
    for state in READY_FIRST:
        if count := counts[state]:
            shares.append(Share(state, count, left, count * 100 / counts.total()))
            left += shares[-1].width
    return Spread(cluster, counts.total(), counts[State.READY], shares)
