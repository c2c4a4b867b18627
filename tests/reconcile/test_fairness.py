from collections import Counter
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from extensions.actions.pausing import request_repair
from extensions.jobs.fairness import PassScheduler
from extensions.jobs.kinds import PASSES
from extensions.jobs.wake import wake
from extensions.models import Cluster, Extension
from extensions.reconcile.context import PassLease
from tests.support.jobs import swept


@pytest.fixture
def backlog(db):
    def add(name, size, **fields):
        cluster = Cluster.objects.create(name=name, **fields)
        account = cluster.service_accounts.create(namespace="tools", name="installer")
        for number in range(size):
            cluster.extensions.create(name=f"{name}-{number}", service_account=account, drift={}, due_at=ago(60))

    return add


def ago(seconds):
    return timezone.now() - timedelta(seconds=seconds)


def sent():
    return Counter(Extension.objects.filter(pk__in=swept(PASSES)).values_list("cluster__name", flat=True))


def test_one_clusters_backlog_does_not_stand_before_anothers_pass(backlog):
    backlog("busy", 20)
    backlog("quiet", 1)
    assert sent() == {"busy": 3, "quiet": 1}
    assert sent() == {}


def test_a_place_is_taken_until_its_pass_ends(backlog):
    backlog("busy", 5)
    leases = [PassLease.claim(pk) for pk in swept(PASSES)]
    assert sent() == {}
    leases[0].release(timedelta(minutes=5))
    assert sent() == {"busy": 1}


def test_a_dead_workers_pass_does_not_wait_behind_later_ones(backlog):
    backlog("busy", 10)
    abandoned = PassLease.claim(Extension.objects.last().pk).extension_id
    Extension.objects.filter(pk=abandoned).update(leased_until=ago(90))
    assert abandoned in swept(PASSES)


@pytest.mark.parametrize(("backlog_waited", "goes_first"), [(60, True), (3600, False)])
def test_what_a_watch_saw_goes_before_a_backlog_but_not_for_ever(backlog, backlog_waited, goes_first):
    backlog("busy", 10)
    Extension.objects.update(due_at=ago(backlog_waited))
    drifted = Extension.objects.filter(name="busy-5")
    drifted.update(due_at=ago(-600))
    wake(drifted, sighted=True)
    assert (drifted.get().pk in swept(PASSES)) == goes_first


def test_a_repair_overtakes_what_was_sent_before_it_and_a_doubted_cluster_is_passed_over(backlog):
    backlog("silent", 2)
    backlog("busy", 2)
    first, *_ = swept(PASSES)
    backlog("drifted", 1)
    request_repair(User.objects.create_superuser("administrator"), Extension.objects.get(name="drifted-0"))
    swept(PASSES)
    Cluster.objects.filter(name="silent").doubt()
    in_line = [Extension.objects.get(pk=pk).cluster.name for pk in PassScheduler.in_line(first)]
    assert in_line == ["drifted", "busy", "busy"]


def test_clusters_with_a_tripped_breaker_take_turns_at_one_place(backlog):
    backlog("tried-lately", 5, retry_at=ago(1))
    backlog("tried-long-ago", 5, retry_at=ago(30))
    backlog("well", 5)
    assert sent() == {"tried-long-ago": 1, "well": 3}
    assert sent() == {}


def test_a_cluster_that_asked_for_a_rest_gets_it(backlog):
    backlog("overloaded", 1, retry_at=ago(-30))
    assert sent() == {}


def test_a_clusters_breaker_is_tripped_from_its_first_silence_to_its_next_answer(operator):
    rows, server = Cluster.objects.all(), operator.declare().cluster.server
    rows.update(server="https://127.0.0.1:1")
    assert operator.run_pass().reason == "ClusterUnreachable"
    assert rows.get().retry_at

    rows.update(server=server)
    assert operator.run_pass().state == "NeedsPermissions"
    assert not rows.get().retry_at
