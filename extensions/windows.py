"""Maintenance windows: the times of the week at which an extension may upgrade."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from extensions.errors import InputError

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


def check_time_zones(windows: Iterable[Mapping[str, Any]]) -> None:
    for zone in {window["timezone"] for window in windows if "timezone" in window}:
        if zone not in available_timezones():
            raise InputError(f"{zone} is not a time zone, such as Europe/Berlin.")


def next_opening(windows: Iterable[Mapping[str, Any]], now: datetime) -> datetime:
    """`now` where one is open, or where there are none."""
    openings = []
    for window in windows:
        zone = ZoneInfo(window.get("timezone", "UTC"))
        for offset in range(-len(DAYS), len(DAYS) + 1):
            day = now.astimezone(zone).date() + timedelta(days=offset)
            start = datetime.combine(day, time.fromisoformat(window["start"]), zone).astimezone(UTC)
            if DAYS[day.weekday()] in window.get("days", DAYS) and now < start + timedelta(hours=window["hours"]):
                openings.append(max(start, now))
    return min(openings, default=now)


def waiting_for_window(what: str, opening: datetime) -> str:
    return f"{what} waits for the maintenance window at {opening:%Y-%m-%d %H:%M} UTC."
