"""Whether the background work keeps up: what is due and not begun, and who is there to sweep it."""

from typing import Any, NamedTuple

from django.db.models import Count, Expression, Max, Q, QuerySet
from django.db.models.functions import Coalesce, Greatest, Now

from extensions.events.outbox import available_destinations
from extensions.models import Catalog, Delivery, Extension, Heartbeat, Pull
from extensions.wake import DUE


class Backlog(NamedTuple):
    size: int
    seconds: float  # since the oldest became due


def backlogs() -> dict[str, Backlog]:
    """By queue. What waits for a failing cluster or sink is left out, since more workers would not help it."""
    unclaimed = Q(leased_until=None, due_at__lte=Now()) | Q(leased_until__lt=Now())
    since = Coalesce("leased_until", "due_at")
    pulls = [_backlog(rows.filter(unclaimed), since) for rows in (Catalog.objects.all(), Pull.objects.all())]
    deliveries = Delivery.objects.due().filter(destination__in=available_destinations().filter(failures=0))
    return {
        "passes": _backlog(Extension.objects.filter(DUE, cluster__retry_at=None), since),
        "deliveries": _backlog(deliveries, Greatest("next_attempt_at", "destination__retry_at")),
        "pulls": Backlog(sum(each.size for each in pulls), max(each.seconds for each in pulls)),
    }


def live_watchers() -> int:
    return Heartbeat.objects.filter(alive_until__gte=Now()).count()


def _backlog(rows: QuerySet[Any], since: Expression) -> Backlog:
    found = rows.aggregate(size=Count("pk"), age=Max(Now() - since))
    return Backlog(found["size"], max(found["age"].total_seconds(), 0) if found["size"] else 0)
