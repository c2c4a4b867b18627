"""The policies that an extension declares: when it waits for a person, when it may upgrade, and how it ends."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime, time, timedelta
from typing import Any
from zoneinfo import ZoneInfo, available_timezones

from django.db import models

from extensions.errors import InputError

DAYS = ("mon", "tue", "wed", "thu", "fri", "sat", "sun")


class Approval(models.TextChoices):
    """From the laxest to the strictest."""

    NEVER = "never", "Never"
    NEW_PERMISSIONS = "new-permissions", "When it gains a right"
    ALWAYS = "always", "Always"


class UninstallPolicy(models.TextChoices):
    KEEP_DATA = "keep-data", "Remove the operator; keep its CRDs and data"
    REMOVE_ALL = "remove-all", "Remove the operator, its CRDs and all their resources"
    ORPHAN = "orphan", "Leave everything on the cluster"


class Detection(models.TextChoices):
    WATCH = "watch", "Watch, as far as the account may"
    POLL = "poll", "Poll"
    OFF = "off", "Do not look for drift"


def strictest(*policies: str) -> str:
    return max(policies, key=Approval.values.index)


def check_time_zones(windows: Iterable[Mapping[str, Any]]) -> None:
    for zone in {window["timezone"] for window in windows if "timezone" in window}:
        if zone not in available_timezones():
            raise InputError(f"{zone} is not a time zone, such as Europe/Berlin.")


def next_opening(windows: Iterable[Mapping[str, Any]], now: datetime) -> datetime:
    """Of a maintenance window. `now` where one is open, or where there are none."""
    openings = []
    for window in windows:
        zone = ZoneInfo(window.get("timezone", "UTC"))
        for offset in range(-len(DAYS), len(DAYS) + 1):
            day = now.astimezone(zone).date() + timedelta(days=offset)
            start = datetime.combine(day, time.fromisoformat(window["start"]), zone).astimezone(UTC)
            if DAYS[day.weekday()] in window.get("days", DAYS) and now < start + timedelta(hours=window["hours"]):
                openings.append(max(start, now))
    return min(openings, default=now)
