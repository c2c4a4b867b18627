"""The one way in which events are recorded. Call it inside the transaction that makes the change."""

from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from extensions.events.outbox import enqueue
from extensions.models import Event, EventType
from extensions.models.base import Subject

FOLDING_WINDOW = timedelta(minutes=30)


@transaction.atomic(savepoint=False)
def record(
    subject: Subject,
    reason: str,
    message: str,
    *,
    actor: str = "",
    warning: bool = False,
    changes: dict[str, Any] | None = None,
    evidence: bool = False,
    owner: User | None = None,
    team_ids: Iterable[int] = (),
) -> Event:
    """Evidence never folds into a count, and whatever a person did is evidence."""
    evidence = evidence or bool(actor)
    fields = subject._asdict() | {
        "reason": reason,
        "type": EventType.WARNING if warning else EventType.NORMAL,
        "message": message,
        "actor": actor,
        "changes": changes or {},
        "evidence": evidence,
        "owner": owner,
        "team_ids": sorted(team_ids),
    }
    event = (None if evidence else _fold(fields)) or Event.objects.create(**fields)
    enqueue(event)
    return event


def _fold(fields: dict[str, Any]) -> Event | None:
    now = timezone.now()
    recent = Event.objects.filter(**fields, last_seen_at__gte=now - FOLDING_WINDOW)
    if event := recent.select_for_update(no_key=True, of=("self",)).first():
        event.count, event.last_seen_at = event.count + 1, now
        event.save(update_fields=("count", "last_seen_at"))
    return event
