"""When accounts are surveyed."""

from datetime import timedelta

from django.db.models import Q
from django.db.models.functions import Least, Now

from extensions.jobs.dispatch import send
from extensions.jobs.kinds import SURVEYS
from extensions.jobs.leases import Lease
from extensions.models import AccountReview, Extension, ServiceAccount
from extensions.models.jobs import jittered

SHORTEST_INTERVAL = timedelta(minutes=5)
INTERVAL_PER_ACCOUNT = timedelta(seconds=30)  # so that a cluster's surveys do not grow with it


def survey_now(account: ServiceAccount) -> None:
    """Out of turn, for a person who waits."""
    AccountReview.objects.update_or_create(account=account, defaults={"due_at": Now(), "sent_at": Now()})
    send(SURVEYS.task, [account.pk])


def survey_soon(account: ServiceAccount) -> None:
    """In its turn, so that many changes to one account cost one survey."""
    AccountReview.objects.bulk_create([AccountReview(account=account)], ignore_conflicts=True)
    AccountReview.objects.filter(account=account).update(due_at=Least("due_at", Now()))


def survey_around(extension: Extension) -> None:
    """Its account, and any that takes a grant of this name for spare."""
    spare = Q(cluster=extension.cluster_id, review__spare_grants__contains=[{"extension": extension.name}])
    for account in ServiceAccount.objects.filter(Q(pk=extension.service_account_id) | spare).order_by("pk"):
        survey_soon(account)


def claim_survey(account_id: int) -> Lease[AccountReview] | None:
    """An account always has a next survey, so the claim sets its time."""
    neighbours = ServiceAccount.objects.filter(cluster__service_accounts=account_id).count()
    interval = max(neighbours * INTERVAL_PER_ACCOUNT, SHORTEST_INTERVAL)
    return SURVEYS.claim(account_id, {"due_at": Now() + jittered(interval.total_seconds())})
