import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.db import connection
from django.utils import timezone

from extensions.actions.catalogs import register_catalog
from extensions.ingest.pulls import pull_image, pull_now
from extensions.jobs import leases
from extensions.jobs.dispatch import sweep
from extensions.jobs.kinds import PULLS
from extensions.jobs.leases import Lease
from extensions.models import Catalog, ImageCheck, Pull
from extensions.sources.pulls import PullPending
from tests.support import until
from tests.support.bundles import bundle_files, csv
from tests.support.registry import serving


def wanted(host, count=1, **fields):
    due = {"credential_ids": [], "due_at": timezone.now(), **fields}
    return [Pull.objects.create(reference=f"{host}/bundle-{number}:latest", **due) for number in range(count)]


def work(pull_id):
    pull_image(pull_id)
    connection.close()


def test_a_hanging_registry_holds_one_of_two_workers_however_much_is_asked_of_it(transactional_db, registry):
    released = threading.Event()
    for number in range(3):
        registry.push(f"bundle-{number}", bundle_files(csv(f"1.0.{number}")))
    with serving(lambda request: released.wait(60) and request.answer(404)) as host, ThreadPoolExecutor(2) as workers:
        wanted(host, 10)
        wanted(registry.host, 3)

        def live_ones_are_pulled():
            for job in sweep(PULLS):
                workers.submit(work, job.pk)
            return Pull.objects.exclude(bundle=None).count() == 3

        try:
            until(live_ones_are_pulled, "the live registry's images")
            assert Pull.objects.exclude(leased_until=None).count() == 1
        finally:
            released.set()


def test_hosts_that_stalled_take_turns_at_one_place(administrator):
    first, second = (wanted(f"{name}.test", 2, stalled_at=timezone.now())[0] for name in ("first", "second"))
    register_catalog(administrator, name="far", url="https://third.test")
    Catalog.objects.update(stalled_at=timezone.now())
    assert sweep(PULLS) == [first]
    live = wanted("live.test")
    assert sweep(PULLS) == live
    Pull.objects.filter(pk=first.pk).update(due_at=None, sent_at=None, stalled_at=timezone.now())
    assert sweep(PULLS) == [second]


def test_a_host_has_one_place_whatever_is_asked_of_it_and_one_more_for_catalogs_until_it_stalls(administrator):
    (pull,) = wanted("busy.test")
    ImageCheck.objects.create(hosts="busy.test", due_at=timezone.now())
    catalog = register_catalog(administrator, name="far", url="https://busy.test")
    assert sweep(PULLS) == [pull, catalog]
    Pull.objects.update(sent_at=None, stalled_at=timezone.now())
    Catalog.objects.update(sent_at=None)
    assert sweep(PULLS) == [pull]


def test_only_a_slow_failure_counts_against_a_host(db, registry, monkeypatch):
    for seconds, stalls in ((3600, False), (0, True)):
        monkeypatch.setattr(leases, "STALL_SECONDS", seconds)
        (pull,) = wanted(f"{registry.host}/missing-{seconds}")
        pull_image(pull.pk)
        pull.refresh_from_db()
        assert (pull.failures, pull.stalled_at is not None) == (1, stalls)


def test_a_lease_lasts_while_its_worker_does_and_little_longer(transactional_db, settings):
    settings.LEASTWISE_LEASE_SECONDS = 1
    wanted("live.test")
    lease = Lease.take(Pull.objects.all())
    first_term = lease.read().leased_until
    with lease.renewed():
        until(lambda: lease.read().leased_until > first_term, "a renewal")
    until(lambda: Lease.take(Pull.objects.all()), "another worker to take over")
    assert not lease.held.exists()


def test_an_image_is_pulled_in_place_though_this_clock_is_ahead_of_the_databases(db, registry, monkeypatch):
    registry.push("bundle-0", bundle_files(csv("1.0.0")))
    now = timezone.now
    monkeypatch.setattr(timezone, "now", lambda: now() + timedelta(minutes=1))
    (pull,) = wanted(registry.host)

    def fetch():
        pull.refresh_from_db()
        if not pull.bundle:
            raise PullPending(pull)
        return pull.bundle

    assert pull_now(fetch).version == "1.0.0"
