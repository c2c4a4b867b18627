from datetime import timedelta

import pytest
from cryptography.fernet import Fernet
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from controlplane.doctor.checks import examine
from controlplane.local.datadir import Secrets
from controlplane.local.host import LOOPBACK, free_port
from extensions.models import Cluster, Extension
from extensions.models.fields import seal
from tests.operations.support import diagnosis, leastwise

WRONG_TOKEN = {"token": "wrong", "client_certificate": "", "client_key": ""}


def finding(subject):
    return next((" ".join(found) for found in examine() if found.subject == subject), None)


def test_it_names_what_does_not_run_and_what_waits(operator):
    operator.declare()
    Extension.objects.update(due_at=timezone.now() - timedelta(hours=1))

    assert finding("watchers").startswith("problem")
    assert finding("backlog").startswith("warning backlog Due in the queue passes: 1")
    assert finding("cluster lab").startswith("ok cluster lab Kubernetes v1.")


@pytest.mark.parametrize(
    ("fault", "level", "words"),
    [
        (lambda: {"server": f"https://{LOOPBACK}:{free_port()}"}, "problem", "Cannot reach"),
        (lambda: {"sealed_credential": seal(WRONG_TOKEN)}, "problem", "does not accept the credential"),
        (lambda: {"identity": "another"}, "problem", "The grants name another"),
        (lambda: {"credential_problem": "It was forbidden."}, "warning", "Renewing it failed: It was forbidden."),
        (lambda: {"credential_expires_at": timezone.now(), "credential_renews_at": None}, "warning", "expires at"),
    ],
)
def test_it_finds_what_ails_a_cluster(cluster, fault, level, words):
    Cluster.objects.update(**fault())

    assert (found := finding("cluster lab")).startswith(level)
    assert words in found


def test_it_finds_credentials_under_an_older_key_or_a_lost_one(cluster, settings):
    assert finding("encryption keys").startswith("ok")
    settings.LEASTWISE_ENCRYPTION_KEYS = [Fernet.generate_key().decode(), *settings.LEASTWISE_ENCRYPTION_KEYS]
    assert "rotate-key" in finding("encryption keys")
    settings.LEASTWISE_ENCRYPTION_KEYS = settings.LEASTWISE_ENCRYPTION_KEYS[:1]
    assert "No key opens the credential of the cluster lab." in finding("encryption keys")


def test_it_finds_a_database_of_another_release(db):
    MigrationRecorder.Migration.objects.create(app="extensions", name="9999_later")
    assert "A newer Leastwise" in finding("migrations")
    MigrationRecorder.Migration.objects.filter(app="extensions").delete()
    assert "leastwise migrate" in finding("migrations")
    assert finding("watchers") is None


def test_it_names_both_dead_stores_without_their_passwords():
    found = diagnosis(
        expect=3,
        DATABASE_URL=f"postgres://someone:hidden@{LOOPBACK}:{free_port()}/none",
        REDIS_URL=f"redis://:hidden@{LOOPBACK}:{free_port()}",
        LEASTWISE_SECRET_KEY=Secrets().secret_key,
        LEASTWISE_ENCRYPTION_KEYS=Secrets().encryption_key,
    )

    assert (found["postgres"]["level"], found["redis"]["level"]) == ("problem", "problem")
    assert "hidden" not in str(found)


def test_it_names_a_missing_setting_and_a_stopped_installation(tmp_path):
    assert "LEASTWISE_" in diagnosis(expect=3, DATABASE_URL="postgres://unused/db")["settings"]["message"]
    assert "-> Run `leastwise up --data-dir" in leastwise("doctor", "--data-dir", tmp_path, expect=3)
