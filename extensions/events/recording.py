"""The one way in which events are recorded. Call it inside the transaction that makes the change."""

from typing import Any

from extensions.models import Event, EventType
from extensions.models.base import Subject


def record(
    subject: Subject,
    reason: str,
    message: str,
    *,
    actor: str = "",
    warning: bool = False,
    changes: dict[str, Any] | None = None,
) -> Event:
    return Event.objects.create(
        **subject._asdict(),
        reason=reason,
        type=EventType.WARNING if warning else EventType.NORMAL,
        message=message,
        actor=actor,
        changes=changes or {},
    )
