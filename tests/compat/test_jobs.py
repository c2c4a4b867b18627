import uuid

from django.utils import timezone

from extensions.compat import jobs
from extensions.events.recording import record
from extensions.models import AccountReview, Cluster, Destination, Pull
from extensions.reconcile.context import PassLease


def test_each_sweep_answers_as_it_did(db):
    cluster = Cluster.objects.create(name="lab")
    account = cluster.service_accounts.create(namespace="tools", name="installer")
    extension = cluster.extensions.create(name="due", service_account=account, drift={}, due_at=timezone.now())
    pull = Pull.objects.create(reference="registry.test/bundle:1", credential_ids=[], due_at=timezone.now())
    record(extension.subject, "First", "One.")

    assert jobs.dispatch() == [extension.pk]
    assert jobs.sweep_pulls() == [pull]
    assert jobs.sweep_deliveries() == [Destination.objects.get().pk] == [jobs.available_destinations().get().pk]
    assert jobs.sweep_surveys() == [account.pk]
    assert jobs.claim(account.pk) == AccountReview.objects.get().leased_until
    assert jobs.claim(account.pk) is None


def test_the_tasks_and_their_times_are_as_they_were():
    assert (jobs.deliver_events.name, jobs.pull_bundle_image.name) == (jobs.DELIVER, jobs.PULL)
    assert (jobs.DELIVERY_SECONDS, jobs.SURVEY_SECONDS, jobs.PULL_SECONDS, jobs.REFRESH_SECONDS) == (40, 120, 300, 1200)


def test_the_leases_of_one_pass_are_equal():
    token = uuid.uuid4()
    assert len({PassLease(1, token), PassLease(1, token), PassLease(2, token), PassLease(1, uuid.uuid4())}) == 3
