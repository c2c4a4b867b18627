"""When accounts are surveyed. As with passes, the rows say what is due, and a message only saves waiting."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Least
from django.utils import timezone

from extensions.models import AccountReview, Extension, ServiceAccount
from extensions.resync import jittered
from extensions.wake import DUE, SENT, SURVEY, send

SHORTEST_INTERVAL = timedelta(minutes=5)
INTERVAL_PER_ACCOUNT = timedelta(seconds=30)  # so that a cluster's surveys do not grow with it
LEASE_TIME = timedelta(minutes=2)
RESEND_AFTER = timedelta(seconds=15)
AT_ONCE = 2  # on all clusters together, and one on each
YIELDS_FOR = timedelta(minutes=5)  # to passes that wait, and to a cluster that struggles


def survey_now(account: ServiceAccount) -> None:
    """Out of turn, for a person who waits."""
    now = timezone.now()
    AccountReview.objects.update_or_create(account=account, defaults={"due_at": now, "sent_at": now})
    send(SURVEY, [account.pk])


def survey_soon(account: ServiceAccount) -> None:
    """In its turn, so that many changes to one account cost one survey."""
    AccountReview.objects.bulk_create([AccountReview(account=account)], ignore_conflicts=True)
    AccountReview.objects.filter(account=account).update(due_at=Least("due_at", timezone.now()))


def survey_around(extension: Extension) -> None:
    """Its account, and any that takes a grant of this name for spare."""
    spare = Q(cluster=extension.cluster_id, review__spare_grants__contains=[{"extension": extension.name}])
    for account in ServiceAccount.objects.filter(Q(pk=extension.service_account_id) | spare).order_by("pk"):
        survey_soon(account)


@transaction.atomic
def sweep_surveys() -> list[int]:
    """Send a few of those that are due, which a newly registered account is."""
    new = ServiceAccount.objects.filter(review=None).select_for_update(skip_locked=True, no_key=True, of=("self",))
    AccountReview.objects.bulk_create([AccountReview(account=account) for account in new], ignore_conflicts=True)
    now = timezone.now()
    if not AccountReview.objects.filter(_due(now)).exists():
        return []
    under_way = AccountReview.objects.filter(Q(leased_until__gte=now) | Q(sent_at__gte=now - RESEND_AFTER))
    busy, ids = list(under_way.values_list("account__cluster", flat=True)), []
    while len(busy) < AT_ONCE and (chosen := _next_in_turn(now, busy)):
        ids.append(chosen[0])
        busy.append(chosen[1])
    AccountReview.objects.filter(pk__in=ids).update(sent_at=now)
    send(SURVEY, ids)
    return ids


def claim(account_id: int) -> datetime | None:
    """The end of the lease, which also tells it from any later one. None if it is not due, or is taken."""
    now = timezone.now()
    neighbours = ServiceAccount.objects.filter(cluster__service_accounts=account_id).count()
    due_at = now + jittered(max(neighbours * INTERVAL_PER_ACCOUNT, SHORTEST_INTERVAL).total_seconds())
    row = AccountReview.objects.filter(_due(now), pk=account_id)
    return now + LEASE_TIME if row.update(leased_until=now + LEASE_TIME, due_at=due_at, sent_at=None) else None


def _next_in_turn(now: datetime, busy_clusters: list[int]) -> tuple[int, int] | None:
    """An account and its cluster."""
    passes_wait = Exists(Extension.objects.filter(DUE, cluster=OuterRef("account__cluster")).exclude(SENT))
    rows = (
        AccountReview.objects.filter(_due(now), ~passes_wait | Q(due_at__lt=now - YIELDS_FOR))
        .exclude(account__cluster__in=busy_clusters)
        .exclude(account__cluster__retry_at__gt=now - YIELDS_FOR)
        .select_for_update(skip_locked=True, no_key=True, of=("self",))
    )
    return rows.order_by("due_at").values_list("pk", "account__cluster").first()


def _due(now: datetime) -> Q:
    return Q(leased_until=None, due_at__lte=now) | Q(leased_until__lt=now)
