from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from extensions.actions.sinks import create_sink
from extensions.events.recording import record
from extensions.jobs.kinds import DELIVERIES
from extensions.models import Delivery, Event
from extensions.models.base import Subject
from extensions.watcher import retention
from tests.support.jobs import swept

pytestmark = pytest.mark.django_db
THING = Subject("Bundle", "thing")


def age(event, **span):
    Event.objects.filter(pk=event.pk).update(last_seen_at=timezone.now() - timedelta(**span))


def test_repeats_fold_into_a_count_until_the_window_has_passed():
    first, second = (record(THING, "Failed", "Odd \x00 text.") for _ in range(2))
    assert (second.pk, second.count) == (first.pk, 2)
    assert second.last_seen_at > first.last_seen_at
    assert record(THING, "Failed", "Other text.").count == 1
    assert record(Subject("Bundle", "other"), "Failed", "Odd \x00 text.").count == 1
    age(first, hours=1)
    assert record(THING, "Failed", "Odd \x00 text.").pk != first.pk


def test_what_a_person_did_is_never_folded():
    assert len({record(THING, "Paused", "Paused.", actor="owner").pk for _ in range(2)}) == 2


def test_a_change_that_is_rolled_back_leaves_no_event_and_no_delivery(administrator, receiver):
    create_sink(administrator, name="all", url=receiver.url)
    with transaction.atomic():
        assert record(THING, "Failed", "No.").deliveries.count() == 1
        transaction.set_rollback(True)
    assert not Event.objects.filter(reason="Failed").exists()
    assert not Delivery.objects.exists()


def test_old_events_expire_in_batches_and_evidence_is_kept_longer(settings, monkeypatch):
    settings.LEASTWISE_EVENT_RETENTION_DAYS, settings.LEASTWISE_EVIDENCE_RETENTION_DAYS = 2, 10
    monkeypatch.setattr(retention, "BATCH", 1)
    for actor, days in (("", 1), ("", 3), ("owner", 3), ("owner", 11)):
        age(record(THING, "Noted", str(days), actor=actor), days=days)
    assert retention.expire_history() == 2
    assert set(Event.objects.values_list("actor", "message")) == {("", "1"), ("owner", "3")}


def test_an_event_outlasts_its_retention_while_a_sink_awaits_it(administrator, receiver):
    create_sink(administrator, name="all", url=receiver.url)
    age(event := record(THING, "Failed", "No."), days=500)
    assert retention.expire_history() == 0
    event.deliveries.update(state="Delivered")
    assert retention.expire_history() == 1


def test_an_idle_sweep_is_one_query(django_assert_num_queries):
    with django_assert_num_queries(1):
        assert swept(DELIVERIES) == []
