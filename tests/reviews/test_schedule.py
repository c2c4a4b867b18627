from datetime import timedelta

import pytest
from django.utils import timezone

from extensions.jobs.kinds import SURVEYS
from extensions.models import AccountReview, Cluster, ServiceAccount
from extensions.reviews.surveys import claim_survey
from tests.support.jobs import swept

pytestmark = pytest.mark.django_db


def cluster_of(name, accounts, **fields):
    cluster = Cluster.objects.create(name=name, **fields)
    ServiceAccount.objects.bulk_create(
        ServiceAccount(cluster=cluster, namespace=f"team-{number}", name="installer") for number in range(accounts)
    )
    return cluster


def sent():
    return list(ServiceAccount.objects.filter(pk__in=swept(SURVEYS)).values_list("cluster__name", flat=True))


def test_two_surveys_go_at_once_and_never_two_on_one_cluster():
    for name in "abc":
        cluster_of(name, 3)
    first, second = sent()
    assert first != second
    assert sent() == []


def test_a_survey_yields_to_waiting_passes_for_a_while():
    cluster = cluster_of("busy", 1)
    cluster.extensions.create(
        name="due", service_account=cluster.service_accounts.get(), drift={}, due_at=timezone.now()
    )
    assert sent() == []
    AccountReview.objects.update(due_at=timezone.now() - timedelta(minutes=6))
    assert sent() == ["busy"]


def test_a_cluster_with_a_tripped_breaker_is_not_surveyed():
    cluster_of("silent", 1, retry_at=timezone.now())
    cluster_of("silent-long-ago", 1, retry_at=timezone.now() - timedelta(hours=1))
    assert sent() == ["silent-long-ago"]


@pytest.mark.parametrize(("accounts", "minutes"), [(1, 5), (200, 100)])
def test_the_more_accounts_the_longer_each_rests(accounts, minutes):
    cluster_of("lab", accounts)
    [account] = swept(SURVEYS)
    claim_survey(account)
    rest = AccountReview.objects.get(pk=account).due_at - timezone.now()
    assert 0.75 <= rest / timedelta(minutes=minutes) <= 1
