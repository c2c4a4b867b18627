"""The registered namespaces that an account has nothing to do with. A turn reads the few that waited longest."""

import zlib
from collections import defaultdict
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from django.utils import timezone

from extensions.models import AccountReview

# Times are kept for groups of namespaces, or 2,000 accounts among 2,000 namespaces would need four million.
GROUPS = 64
CLOCK_SKEW = timedelta(minutes=1)
NEVER = datetime.min.replace(tzinfo=UTC)


class Turns:
    def __init__(self, review: AccountReview, besides: Collection[str]) -> None:
        self._stored: dict[str, str] = review.turns
        # Not for each of the surveys that an install sets off, or a fleet's would take hours.
        self.is_due = bool(review.turn_at and review.turn_at <= timezone.now() + CLOCK_SKEW)
        times = {group: datetime.fromisoformat(moment) for group, moment in self._stored.items()}
        self.read_at: dict[str, datetime | None] = {}
        for name, registered_at in review.account.cluster.namespaces.values_list("name", "created_at"):
            if name not in besides:
                moment = times.get(_group(name), NEVER)
                self.read_at[name] = moment if moment > registered_at else None

    def next(self, about: int) -> list[str]:
        """Whole groups, until there are so many."""
        groups = defaultdict(list)
        for name in sorted(self.read_at, key=lambda name: self.read_at[name] or NEVER):
            groups[_group(name)].append(name)
        chosen: list[str] = []
        for names in groups.values():
            if len(chosen) >= about:
                break
            chosen += names
        return chosen

    def after(self, read: Collection[str], begun: datetime) -> dict[str, str]:
        """What to store. `begun` is from before these turns were loaded."""
        return self._stored | dict.fromkeys(map(_group, read), begun.isoformat())


def _group(namespace: str) -> str:
    return str(zlib.crc32(namespace.encode()) % GROUPS)
