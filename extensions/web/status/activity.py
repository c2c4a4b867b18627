"""Events per day, laid out as a bar chart."""

from collections import Counter
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from django.contrib.auth.models import User
from django.core.cache import cache
from django.db.models import Count, Q
from django.db.models.functions import TruncDate
from django.utils import timezone

from extensions.models import Event, EventType
from extensions.models.base import reads_everything

DAYS = 14
KEPT_SECONDS = 600
SERIES = {"people": "By people", "leastwise": "By Leastwise", "warnings": "Warnings"}

Counts = dict[date, dict[str, int]]


class Segment(NamedTuple):
    """Its measures are percentages of the chart."""

    series: str
    events: int
    top: float
    height: float


class Day(NamedTuple):
    on: date
    left: float
    segments: list[Segment]


class Activity(NamedTuple):
    days: list[Day]
    total: int
    peak: int
    legend: list[tuple[str, str, int]]


def activity_of(user: User) -> Activity:
    dates = [timezone.localdate() - timedelta(days=back) for back in reversed(range(DAYS))]
    counts = _counts(user, dates[0], dates[-1])
    totals = sum(map(Counter, counts.values()), Counter[str]())
    peak = max((sum(day.values()) for day in counts.values()), default=0)
    days = [Day(on, (place + 0.15) * 100 / DAYS, _stack(counts.get(on, {}), peak)) for place, on in enumerate(dates)]
    return Activity(days, totals.total(), peak, [(name, label, totals[name]) for name, label in SERIES.items()])


def _stack(counts: dict[str, int], peak: int) -> list[Segment]:
    segments, top = [], 100.0
    for series in SERIES:
        height = counts.get(series, 0) * 100 / (peak or 1)
        top -= height
        segments.append(Segment(series, counts.get(series, 0), top, height))
    return segments


def _counts(user: User, first: date, today: date) -> Counts:
    """Days that are over are kept for a while, so that a page that refreshes itself counts only today's events."""
    key = f"activity:{'all' if reads_everything(user) else user.pk}:{today}"
    if (earlier := cache.get(key)) is not None:
        return dict(earlier) | _count_since(user, today)
    counts = _count_since(user, first)
    cache.set(key, {day: found for day, found in counts.items() if day < today}, KEPT_SECONDS)
    return counts


def _count_since(user: User, first: date) -> Counts:
    start = timezone.make_aware(datetime.combine(first, time.min))
    warning = Q(type=EventType.WARNING)
    days = (
        Event.objects.visible_to(user)
        .filter(last_seen_at__gte=start)
        .values_list(TruncDate("last_seen_at"))
        .annotate(
            people=Count("pk", filter=~warning & ~Q(actor="")),
            leastwise=Count("pk", filter=~warning & Q(actor="")),
            warnings=Count("pk", filter=warning),
        )
        .order_by()
    )
    return {day: dict(zip(SERIES, counts, strict=True)) for day, *counts in days}
