"""Sends what is due. It makes back-off work, and makes up for lost messages and dead workers."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from extensions.models import Extension
from extensions.wake import RECONCILE, send

RESEND_AFTER = timedelta(seconds=15)


@transaction.atomic
def sweep() -> list[int]:
    """Any number of processes may sweep at once: each takes the rows that no other has locked."""
    due = Q(lease=None, due_at__lte=Now()) | Q(leased_until__lt=Now())
    unsent = Q(sent_at=None) | Q(sent_at__lt=Now() - RESEND_AFTER)
    rows = Extension.objects.filter(due, unsent).order_by("due_at").select_for_update(skip_locked=True, no_key=True)
    if ids := list(rows.values_list("pk", flat=True)):
        Extension.objects.filter(pk__in=ids).update(sent_at=Now())
        send(RECONCILE, ids)
    return ids
