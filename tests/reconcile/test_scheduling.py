from datetime import timedelta

import pytest
from django.utils import timezone

from extensions.jobs.kinds import PASSES
from extensions.jobs.leases import LeaseLostError
from extensions.jobs.wake import wake_one
from extensions.models import Extension
from extensions.reconcile.context import PassLease
from tests.support import until
from tests.support.jobs import swept


def age(operator, field, seconds):
    Extension.objects.filter(pk=operator.id).update(**{field: timezone.now() - timedelta(seconds=seconds)})


def test_only_one_pass_holds_an_extension_and_a_wake_up_meanwhile_is_kept(operator):
    lease = PassLease.claim(operator.declare().id)
    wake_one(operator.id)
    assert PassLease.claim(operator.id) is None
    lease.release(timedelta(minutes=5))
    assert PassLease.claim(operator.id)


def test_a_message_for_an_extension_that_is_not_due_does_nothing(operator):
    operator.declare().run_pass()
    assert PassLease.claim(operator.id) is None


def test_a_dead_workers_extension_is_swept_up_and_the_old_lease_writes_nothing(operator):
    stale = PassLease.claim(operator.declare().id)
    assert swept(PASSES) == []
    age(operator, "leased_until", 1)
    assert swept(PASSES) == [operator.id]
    assert PassLease.claim(operator.id)
    with pytest.raises(LeaseLostError):
        stale.update(operator.extension, message="stale")
    with pytest.raises(LeaseLostError):
        stale.check()


def test_the_sweep_sends_a_lost_message_again_but_does_not_flood(operator):
    operator.declare()
    assert swept(PASSES) == [operator.id]
    assert swept(PASSES) == []
    age(operator, "sent_at", 60)
    assert swept(PASSES) == [operator.id]
    assert swept(PASSES) == []


@pytest.mark.parametrize(("waited", "least", "most"), [(0, 1, 2), (200, 15, 21), (86400, 45, 60)])
def test_a_missing_grant_is_checked_less_often_as_time_passes(operator, waited, least, most):
    operator.declare().run_pass()
    age(operator, "reason_since", waited)
    extension = operator.run_pass()
    assert least <= (extension.due_at - extension.reconciled_at).total_seconds() <= most + 1


def test_a_long_pass_keeps_its_lease(transactional_db, operator, settings):
    settings.LEASTWISE_LEASE_SECONDS = 3
    lease = PassLease.claim(operator.declare().id)
    first_term = operator.extension.leased_until
    with lease.renewed():
        until(lambda: timezone.now() > first_term, "the first term to end")
        lease.check()
