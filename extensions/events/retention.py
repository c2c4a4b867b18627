"""Forgetting old events, and their deliveries with them."""

from datetime import timedelta

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from extensions.models import Event, EventProblem

LOCK = 0x4C57_4556  # any number that no other advisory lock uses
BATCH = 1000
PROBLEM_LIFETIME = timedelta(days=7)


def expire_history() -> int:
    """Return how many events went. Of several callers at once, one does the work."""
    total = 0
    while deleted := _expire_batch():
        total += deleted
    EventProblem.objects.filter(last_seen_at__lt=timezone.now() - PROBLEM_LIFETIME).delete()
    return total


@transaction.atomic
def _expire_batch() -> int:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s)", [LOCK])
        if not cursor.fetchone()[0]:
            return 0
    now = timezone.now()
    routine = Q(actor="", last_seen_at__lt=now - timedelta(days=settings.LEASTWISE_EVENT_RETENTION_DAYS))
    evidence = ~Q(actor="") & Q(last_seen_at__lt=now - timedelta(days=settings.LEASTWISE_EVIDENCE_RETENTION_DAYS))
    ids = list(Event.objects.filter(routine | evidence).order_by().values_list("pk", flat=True)[:BATCH])
    Event.objects.filter(pk__in=ids).delete()
    return len(ids)
