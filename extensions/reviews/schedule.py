"""When accounts are surveyed. As with passes, the rows say what is due, and a message only saves waiting."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from extensions.models import AccountReview, Extension, ServiceAccount
from extensions.wake import SURVEY, send

INTERVAL = timedelta(minutes=5)
LEASE_TIME = timedelta(minutes=2)
RESEND_AFTER = timedelta(seconds=15)


def survey_soon(account: ServiceAccount) -> None:
    now = timezone.now()
    AccountReview.objects.update_or_create(account=account, defaults={"due_at": now, "sent_at": now})
    send(SURVEY, [account.pk])


def survey_around(extension: Extension) -> None:
    """Its account, and any that takes a grant of this name for spare."""
    spare = Q(cluster=extension.cluster_id, review__spare_grants__contains=[{"extension": extension.name}])
    for account in ServiceAccount.objects.filter(Q(pk=extension.service_account_id) | spare).order_by("pk"):
        survey_soon(account)


@transaction.atomic
def sweep_surveys() -> list[int]:
    """Send what is due, which a newly registered account is."""
    new = ServiceAccount.objects.filter(review=None).select_for_update(skip_locked=True, no_key=True, of=("self",))
    AccountReview.objects.bulk_create([AccountReview(account=account) for account in new], ignore_conflicts=True)
    now = timezone.now()
    unsent = Q(sent_at=None) | Q(sent_at__lt=now - RESEND_AFTER)
    rows = AccountReview.objects.filter(_due(now), unsent).select_for_update(skip_locked=True, no_key=True)
    if ids := list(rows.order_by("due_at").values_list("pk", flat=True)):
        AccountReview.objects.filter(pk__in=ids).update(sent_at=now)
        send(SURVEY, ids)
    return ids


def claim(account_id: int) -> datetime | None:
    """The end of the lease, which also tells it from any later one. None if it is not due, or is taken."""
    now = timezone.now()
    row = AccountReview.objects.filter(_due(now), pk=account_id)
    return now + LEASE_TIME if row.update(leased_until=now + LEASE_TIME, due_at=now + INTERVAL, sent_at=None) else None


def _due(now: datetime) -> Q:
    return Q(leased_until=None, due_at__lte=now) | Q(leased_until__lt=now)
