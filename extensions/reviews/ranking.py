"""One number by which accounts can be sorted."""

from collections import Counter
from collections.abc import Iterable

from extensions.rbac.risks import Risk

BASE = 100


def risk_rank(risks: Iterable[Risk]) -> int:
    """One graver risk outranks any number of lesser ones."""
    counts = Counter(risk.severity.rank for risk in risks)
    return int(sum(min(count, BASE - 1) * BASE**rank for rank, count in counts.items()))
