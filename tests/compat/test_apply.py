import pytest

from extensions.compat.apply import write
from extensions.jobs.wake import wake_one
from extensions.kube.errors import InvalidError
from extensions.reconcile.context import Pass, PassLease
from extensions.reconcile.desired import desired_state
from tests.support.bundles import manifest


def test_write_gives_the_live_object_and_raises_a_refusal(operator):
    operator.ship(manifest("v1", "Secret", "login", type="Opaque"))
    wake_one(operator.id)
    run = Pass(operator.extension, PassLease.claim(operator.id))
    [(key, shipped)] = desired_state(run, run.extension.applied_revision).objects.items()
    item = run.inventory()[key]

    assert write(run, item, shipped | {"data": {"name": "b25l"}})["data"] == {"name": "b25l"}
    assert write(run, item, shipped | {"type": "example.com/login"})["metadata"]["uid"] != item.uid
    assert len(operator.events("Recreated")) == 1
    with pytest.raises(InvalidError):
        write(run, item, shipped | {"type": "example.com/login", "data": {"no spaces": "b25l"}})
