"""Events for each day. Those that can no longer repeat are counted once, so a chart need not read them all."""

from collections import Counter, defaultdict
from datetime import date, datetime, time, timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, DateField, Max, Q, QuerySet, Sum
from django.db.models.functions import Cast
from django.utils import timezone

from extensions.events.recording import FOLDING_WINDOW
from extensions.models import Event, EventCount, EventType
from extensions.models.database import try_lock

DAYS = 14
LOCK = 0x4C57_434E
AUDIENCE = ("cluster", "account_id", "owner_id", "team_ids")
_IS_WARNING = Q(type=EventType.WARNING)
CONDITIONS = {"people": ~_IS_WARNING & ~Q(actor=""), "leastwise": ~_IS_WARNING & Q(actor=""), "warnings": _IS_WARNING}

Counts = dict[date, Counter[str]]


def first_day() -> date:
    return timezone.localdate() - timedelta(days=DAYS - 1)


def counts_for(user: User) -> Counts:
    """What is stored, and whatever has happened since. No count that they see means no event before it either."""
    stored = EventCount.objects.visible_to(user).filter(day__gte=first_day()).values("day").order_by()
    days: list[Any] = list(stored.annotate(Max("until"), **{f"all_{series}": Sum(series) for series in CONDITIONS}))
    since = max((day["until__max"] for day in days), default=_start_of(first_day()))
    counts: Counts = defaultdict(Counter)
    for day in days:
        counts[day["day"]].update({series: day[f"all_{series}"] for series in CONDITIONS})
    for day in _by_day(Event.objects.visible_to(user).filter(last_seen_at__gte=since)):
        counts[day["day"]].update({series: day[series] for series in CONDITIONS})
    return counts


@transaction.atomic
def count_events() -> None:
    """From the start of the day in which the last count ended. Of several callers at once, one does the work."""
    if not try_lock(LOCK):
        return
    until, ended = timezone.now() - FOLDING_WINDOW, EventCount.objects.aggregate(ended=Max("until"))["ended"]
    day = max(timezone.localdate(ended), first_day()) if ended else first_day()
    EventCount.objects.filter(Q(day__gte=day) | Q(day__lt=first_day())).delete()
    settled = Event.objects.filter(last_seen_at__gte=_start_of(day), last_seen_at__lt=until)
    EventCount.objects.bulk_create((EventCount(until=until, **row) for row in _by_day(settled, *AUDIENCE)), 1000)


def _by_day(events: QuerySet[Event], *also: str) -> list[dict[str, Any]]:
    days = events.values(*also, day=Cast("last_seen_at", DateField()))  # in UTC, like the whole dashboard
    counts = {series: Count("pk", filter=which) for series, which in CONDITIONS.items()}
    return list(days.annotate(**counts).order_by())


def _start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))
