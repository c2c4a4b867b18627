"""More registered namespaces than a survey reads, and what is noticed between two surveys."""

import time
from datetime import timedelta

import pytest
from django.utils import timezone

from extensions.actions.accounts import register_account
from extensions.jobs.wake import survey_now
from extensions.models import AccountReview, Cluster, Event, Survey
from extensions.reviews import reading
from extensions.reviews.reading import last_reads
from extensions.watcher.spot_checks import SpotChecks
from tests.reviews import support
from tests.reviews.support import give
from tests.support import until
from tests.support.bundles import manifest, rule

OTHERS = ("first", "second", "third")  # of three groups


def surveyed(operator, holds=lambda review: True):
    """As a person asks for it, which takes a turn."""

    def attempt():
        survey_now(operator.account)
        return holds(review := support.surveyed(operator)) and review

    return until(attempt, "the survey", 10)


@pytest.fixture
def crowded(operator, monkeypatch):
    monkeypatch.setattr(reading, "MOST_NAMESPACES", 1)
    operator.install()
    for name in OTHERS:
        operator.add_namespace(name)
    return operator


def test_each_survey_reads_what_matters_most_and_the_namespace_that_has_waited_longest(crowded, auditor):
    close = ["default", "kube-system", "leastwise", crowded.namespace]
    often, *rest = last_reads(auditor, review := surveyed(crowded))
    assert (review.survey.namespaces, review.survey.caveats) == (close, [reading.READ_IN_TURN])
    assert (often.cluster_wide, often.namespaces, often.read_at) == (True, close, review.surveyed_at)
    assert [(each.namespaces, bool(each.read_at)) for each in rest] == [(["first"], True), (["second", "third"], False)]

    stored = Survey.objects.count()
    for _ in range(3):
        review = surveyed(crowded)
    assert [each.namespaces for each in last_reads(auditor, review)[1:]] == [["first"], ["third"], ["second"]]
    assert Survey.objects.count() == stored


def test_a_survey_that_a_change_sets_off_takes_a_turn_only_once_the_scheduled_one_would_have(crowded):
    review = support.surveyed(crowded)
    assert (review.turn_at, support.surveyed(crowded).turns) == (review.due_at, {})
    AccountReview.objects.update(turn_at=timezone.now())
    review = support.surveyed(crowded)
    assert (review.turn_at, len(review.turns)) == (review.due_at, 1)


def test_a_right_that_a_turn_finds_is_an_event_and_is_read_each_time_from_then_on(crowded, kube):
    surveyed(crowded)
    kube.apply(manifest("v1", "Namespace", "third"))
    give(kube, crowded.account.account, "third", rule("secrets"))
    found = surveyed(crowded, lambda review: review.survey.spare).survey
    assert ["in third" in event.message for event in Event.objects.filter(reason="GrantWidened")] == [True]
    assert [surveyed(crowded).survey for _ in OTHERS] == [found] * 3


def test_the_times_name_no_namespace_of_another_team(crowded, administrator, outsider, owner, client):
    register_account(administrator, crowded.cluster, namespace="second", name="theirs", teams=outsider.groups.all())
    assert [each.where for each in last_reads(owner, surveyed(crowded))[1:]] == ["in first", "in third and 1 more"]
    client.force_login(owner)
    assert "In third and 1 more" in client.get(f"/clusters/lab/service-accounts/{crowded.account.pk}/").text


@pytest.mark.parametrize("where", [None, "", "kube-system", "its own"])
def test_a_spot_check_asks_for_a_survey_only_if_the_rules_have_changed(operator, kube, auditor, where):
    reviews = AccountReview.objects.filter(pk=surveyed(operator.install()).pk)
    if where is not None:
        give(kube, operator.account.account, operator.namespace if where == "its own" else where, rule("secrets"))

    def is_judged_rightly():
        reviews.update(checked_at=(long_ago := timezone.now() - timedelta(minutes=5)))
        checks, cluster = SpotChecks(), Cluster.objects.get()
        until(lambda: checks.tend(cluster, time.monotonic()) or reviews.get().checked_at > long_ago, "the check")
        return (reviews.get().due_at <= timezone.now()) == (where is not None)

    until(is_judged_rightly, "the verdict", 10)
    review = reviews.get()  # the rights that it shows are no fresher for a check that has found others
    assert last_reads(auditor, review)[0].read_at == (review.checked_at if where is None else review.surveyed_at)
