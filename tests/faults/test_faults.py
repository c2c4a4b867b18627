"""One case of each fault. `./dev bench --only faults` runs them all, under load."""

import pytest

from tests.faults.faults import FAULTS
from tests.faults.fleet import Fleet
from tests.faults.site import running_site
from tests.faults.verdict import judge


@pytest.fixture(scope="module")
def fleet(servers, tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("site"), lease_seconds=4) as site:
        yield Fleet(site)


@pytest.mark.parametrize(
    "fault",
    [
        "send conflicting edits",
        "freeze a worker at before-create",
        "freeze a worker at before-update",
        "freeze a worker at transaction",
        "kill a worker after apply",
        "kill the watchers",
        "flush Redis",
        "restart Redis",
        "restart Postgres",
        "restart the API server",
    ],
)
def test_nothing_is_lost(fleet, fault):
    tenant = fleet.add()
    tenant.upgrade()
    tenant.settle()
    FAULTS[fault](tenant)
    assert judge(fleet)["changes"] >= len(fleet.tenants)
