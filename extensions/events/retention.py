"""Forgetting old events with their deliveries, ended drift, and audits that newer ones replaced."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from extensions.models import Audit, Drift, Event, EventProblem

LOCK = 0x4C57_4556  # any number that no other advisory lock uses
BATCH = 1000
PROBLEM_LIFETIME = timedelta(days=7)


def expire_history() -> int:
    """Return how many rows went. Of several callers at once, one does the work."""
    total = 0
    for rows in _expired():
        while deleted := _delete_batch(rows):
            total += deleted
    EventProblem.objects.filter(last_seen_at__lt=timezone.now() - PROBLEM_LIFETIME).delete()
    return total


def _expired() -> list[QuerySet[Any]]:
    routine = timezone.now() - timedelta(days=settings.LEASTWISE_EVENT_RETENTION_DAYS)
    evidence = timezone.now() - timedelta(days=settings.LEASTWISE_EVIDENCE_RETENTION_DAYS)
    same = {field: OuterRef(field) for field in ("cluster", "extension", "service_account")}
    # An audit describes the account until the next one, so its retention counts from then.
    replaced = Exists(Audit.objects.filter(**same, pk__gt=OuterRef("pk"), created_at__lt=evidence))
    return [
        Event.objects.filter(Q(evidence=False, last_seen_at__lt=routine) | Q(evidence=True, last_seen_at__lt=evidence)),
        Drift.objects.filter(ended_at__lt=routine),
        Audit.objects.filter(replaced),
    ]


@transaction.atomic
def _delete_batch(rows: QuerySet[Any]) -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [LOCK])
        if not cursor.fetchone()[0]:
            return 0
    ids = list(rows.order_by().values_list("pk", flat=True)[:BATCH])
    rows.model.objects.filter(pk__in=ids).delete()
    return len(ids)
