"""Maintenance windows: when an automatic upgrade may begin."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def next_opening(windows: Iterable[Mapping[str, Any]], now: datetime) -> datetime:
    """`now` where a window is open, or where there are none."""
    openings = []
    for window in windows:
        zone = ZoneInfo(window.get("timezone", "UTC"))
        for offset in range(-len(DAYS), len(DAYS) + 1):
            day = now.astimezone(zone).date() + timedelta(days=offset)
            start = datetime.combine(day, time.fromisoformat(window["start"]), zone).astimezone(UTC)
            if DAYS[day.weekday()] in window.get("days", DAYS) and now < start + timedelta(hours=window["hours"]):
                openings.append(max(start, now))
    return min(openings, default=now)
