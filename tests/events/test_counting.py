from datetime import timedelta

from django.db import connection
from django.utils import timezone

from extensions.events.counting import count_events, counts_for
from extensions.models import Cluster, Event, EventCount
from extensions.web.lists import Filters
from extensions.web.views.history import SEARCHED


def happen(minutes_ago, **fields):
    Event.objects.create(last_seen_at=timezone.now() - timedelta(minutes=minutes_ago), **fields)


def test_stored_counts_show_everyone_what_the_events_would(administrator, auditor, owner, teammate, outsider, team):
    account = Cluster.objects.create(name="lab").service_accounts.create(namespace="tools", name="installer")
    account.teams.add(team)
    for minutes in (20 * 1440, 3 * 1440, 90, 0):
        happen(minutes, cluster="lab", account=account, type="Warning")
        happen(minutes, owner=owner, actor="owner")
        happen(minutes, team_ids=[team.pk])
        happen(minutes, cluster="other")
    people = (administrator, auditor, owner, teammate, outsider)
    counted_live = list(map(counts_for, people))
    assert [sum(day.total() for day in counts.values()) for counts in counted_live] == [12, 12, 9, 6, 0]

    count_events()
    count_events()
    Event.objects.filter(last_seen_at__lt=timezone.now() - timedelta(hours=1)).delete()
    assert (list(map(counts_for, people)), EventCount.objects.count()) == (counted_live, 8)


def test_an_event_that_may_still_repeat_is_counted_once(auditor):
    happen(90)
    happen(10)
    count_events()
    Event.objects.filter(last_seen_at__gt=timezone.now() - timedelta(hours=1)).update(last_seen_at=timezone.now())
    assert sum(day.total() for day in counts_for(auditor).values()) == 2


def test_an_index_serves_the_search(db):
    with connection.cursor() as cursor:
        cursor.execute("SET LOCAL enable_seqscan = off")
    assert "event_search" in Filters({"q": "Nowhere"}).narrow(Event.objects.order_by(), SEARCHED).explain()
