"""Many objects at once, against the real API server."""

import threading

import pytest

from extensions.apply import cluster
from extensions.apply.applier import Applier
from extensions.apply.batch import run_batch
from extensions.apply.cluster import MetadataCache
from extensions.apply.types import Action
from tests.apply.test_applier import DeposedError, Site
from tests.support.bundles import config_map, manifest


@pytest.fixture
def site(kube, settings):
    settings.LEASTWISE_CALLS_PER_PASS = 4
    return Site(kube)


def parts(site, count):
    return [site.target(config_map(f"part-{number}")) for number in range(count)]


def made(site):
    names = (each["metadata"]["name"] for each in site.kube.list("v1", "ConfigMap", site.namespace))
    return {name for name in names if name.startswith("part-")}


def test_as_many_are_under_way_as_the_bound_allows_and_only_the_caller_keeps_the_journal(site, monkeypatch):
    meeting, threads, checkers, results = threading.Barrier(4, timeout=30), set(), set(), []
    monkeypatch.setattr(site.journal, "check", lambda: checkers.add(threading.current_thread()))

    def work(applier, target):
        threads.add(threading.current_thread())
        meeting.wait()
        return applier.apply(target)

    run_batch(site.applier(), work, parts(site, 12), results.extend)
    assert [result.action for result in results] == [Action.CREATED] * 12
    assert (len(threads), checkers) == (4, {threading.current_thread()})


def test_once_the_lease_is_lost_nothing_begins_and_every_write_that_was_made_is_reported(site, monkeypatch):
    def check():
        if results:
            raise DeposedError

    results = []
    monkeypatch.setattr(site.journal, "check", check)
    with pytest.raises(DeposedError):
        run_batch(site.applier(), Applier.apply, parts(site, 20), results.extend)
    assert 1 <= len(results) <= 4
    assert {result.target.key.name for result in results} == made(site)


def test_what_was_under_way_reaches_a_store_that_has_failed(site):
    def store(results):
        reported.update(result.target.key.name for result in results)
        raise DeposedError

    reported = set()
    with pytest.raises(DeposedError):
        run_batch(site.applier(), Applier.apply, parts(site, 20), store)
    assert reported == made(site) == {f"part-{number}" for number in range(4)}


def test_an_interrupted_caller_leaves_no_thread_waiting_and_none_writes(site, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr(site.journal, "check", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run_batch(site.applier(), Applier.apply, parts(site, 8), print)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("caller")]
    assert not made(site)


@pytest.mark.parametrize(
    ("kind", "strangers", "may_list", "read_by_name"),
    [("ConfigMap", 0, True, 0), ("ConfigMap", 12, True, 3), ("ConfigMap", 0, False, 3), ("Secret", 0, True, 3)],
)
def test_many_of_a_kind_are_listed_where_that_is_allowed_and_pays(
    site, monkeypatch, kind, strangers, may_list, read_by_name
):
    monkeypatch.setattr(cluster, "FEWEST_TO_LIST", 3)
    for name in ("part-0", "part-1", *(f"another-{number}" for number in range(strangers))):
        site.kube.apply(manifest("v1", kind, name, site.namespace))
    wanted = [site.target(manifest("v1", kind, f"part-{number}")).locator for number in range(3)]
    expected, read, real = list(map(site.client.metadata, wanted)), [], site.client.metadata
    monkeypatch.setattr(site.client, "metadata", lambda locator: read.append(locator) or real(locator))

    cache = MetadataCache(site.client)
    cache.list_ahead(wanted, lambda permission: may_list)
    cache.read_ahead(wanted)
    assert (list(map(cache.get, wanted)), len(read)) == (expected, read_by_name)
