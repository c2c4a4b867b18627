from datetime import timedelta

import pytest
from django.utils import timezone

from extensions.jobs.wake import wake_one
from extensions.models import Extension, Method
from extensions.reconcile.context import PassLease
from extensions.watcher.observations import ObservationLog
from extensions.watcher.plan import Way
from extensions.watcher.sightings import Sighting, wake_for
from extensions.watcher.targets import WatchedScope, WatchTarget
from tests.support import until
from tests.support.bundles import config_map, crd
from tests.watcher.support import install, is_due


def scope_of(operator):
    return WatchedScope("", "ConfigMap", operator.namespace)


def observe(operator, method):
    ObservationLog(operator.extension.cluster_id).store({operator.id: {scope_of(operator): Way(method)}})


def minutes_to_next_pass(extension):
    return (extension.due_at - timezone.now()) / timedelta(minutes=1)


@pytest.mark.parametrize(("noted", "wakes"), [("seen", False), ("another", True)])
def test_a_change_during_a_pass_is_judged_after_it(operator, noted, wakes):
    item = install(operator).extension.inventory.get()
    wake_one(operator.id)
    lease = PassLease.claim(operator.id)
    target = WatchTarget(operator.account.account, scope_of(operator), item.locator)
    unjudged = wake_for([Sighting(item.cluster_id, target, {item.name: "seen"})])
    operator.extension.inventory.update(resource_version=noted)
    lease.release(timedelta(minutes=5))
    assert wake_for(unjudged) == []
    assert is_due(operator) == wakes


def test_what_may_stay_gone_is_no_news_once_a_pass_has_seen_that(operator, kube):
    ignore = {"ignore": [{"kind": "ConfigMap"}]}
    operator.ship(config_map(), crd(group=operator.group), drift=ignore).ship(config_map(), drift=ignore)
    items = list(operator.extension.inventory.all())
    assert [item.kind for item in items] == ["ConfigMap", "CustomResourceDefinition"]
    for item in items:
        kube.delete(item.api_version, item.kind, item.name, item.namespace)
    until(lambda: not operator.live_crd(), "the CRD to go")
    assert operator.run_pass().reason == "Healthy"
    for item in items:
        target = WatchTarget(operator.account.account, WatchedScope(*item.key[:3]), item.locator)
        wake_for([Sighting(item.cluster_id, target, {item.name: None})])
        assert not is_due(operator), item


def test_a_first_watch_calls_off_the_poll_and_losing_it_wakes(operator):
    assert minutes_to_next_pass(install(operator).extension) <= 1
    observe(operator, Method.WATCH)
    assert 7 < minutes_to_next_pass(operator.extension) <= 10
    observe(operator, Method.POLL)
    assert is_due(operator)


def test_a_first_watch_does_not_put_off_a_pass_that_is_due(operator):
    wake_one(install(operator).id)
    observe(operator, Method.WATCH)
    assert is_due(operator)


def test_resyncs_are_rarer_on_a_crowded_cluster(operator):
    extension = install(operator).extension
    observe(operator, Method.WATCH)
    Extension.objects.bulk_create(
        Extension(cluster=extension.cluster, name=f"other-{number}", service_account=operator.account, drift={})
        for number in range(399)
    )
    assert 15 < minutes_to_next_pass(operator.run_pass()) <= 20
