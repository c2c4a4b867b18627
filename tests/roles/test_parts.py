import pytest
from click.testing import CliRunner
from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import Error, connection, transaction

from controlplane.cli import main
from controlplane.cli.roles import QUEUES
from controlplane.roles import probes
from controlplane.roles.administrator import create_first_administrator
from extensions.models.database import is_outage


def test_only_a_loop_that_should_turn_can_be_stalled(monkeypatch):
    pulse = probes.Pulse()
    pulse.beat()
    assert probes.Probes(pulse.problem).answer("/healthz")[0] == 200
    monkeypatch.setattr(probes, "STALL_SECONDS", -1)
    assert probes.Probes(pulse.problem).answer("/healthz")[0] == 503
    pulse.rest()
    assert probes.Probes(pulse.problem).answer("/healthz")[0] == 200


def test_a_worker_offers_every_queue():
    assert set(QUEUES) == set(settings.CELERY_TASK_QUEUES)


@pytest.mark.parametrize("address", ["8000", "host", "host:port", "host:70000", ":8000", "[::1:80", "host:80/path"])
def test_a_malformed_address_is_a_usage_error(address):
    result = CliRunner().invoke(main, ["web", "--bind", address])
    assert (result.exit_code, "is not like" in result.output) == (2, True)


@pytest.mark.django_db
@pytest.mark.parametrize(("state", "outage"), [("57P01", True), ("53300", True), ("54000", False), ("23505", False)])
def test_a_wrong_query_is_no_outage(state, outage):
    with pytest.raises(Error) as failure, transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"DO $$ BEGIN RAISE SQLSTATE '{state}'; END $$")
    assert is_outage(failure.value) is outage


@pytest.mark.django_db
@pytest.mark.parametrize(("username", "password"), [("admin", ""), ("admin", "short"), ("a b", "a long password")])
def test_the_first_administrator_is_validated(username, password):
    with pytest.raises(ValidationError):
        create_first_administrator(username, password)
    assert not User.objects.exists()
