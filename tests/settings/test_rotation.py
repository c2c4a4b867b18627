"""Replacing the encryption key."""

import subprocess
import sys

import psycopg
from cryptography.fernet import Fernet

from controlplane.local.datadir import DataDir
from controlplane.local.stores import Postgres
from controlplane.local.supervisor import Supervisor, python
from extensions.actions.keys import Rotation, reseal
from extensions.models import Cluster, Event, RegistryCredential, Sink
from extensions.models.fields import seal, unseal
from tests.support.product import user_environment

VALUES = {"token": "planted"}
ADD_SINK = """
import django, django.core.management
django.setup()
django.core.management.call_command("migrate")
from extensions.models import Sink
sink = Sink(name="chat")
sink.set_address("https://chat.example.com/planted", "")
sink.save()
"""


def new_key():
    return Fernet.generate_key().decode()


def test_every_sealed_column_moves_to_the_first_key(db, settings):
    lost, old, new = new_key(), new_key(), new_key()
    settings.LEASTWISE_ENCRYPTION_KEYS = [lost]
    stranded = Sink.objects.create(name="stranded", sealed_address=seal(VALUES))
    settings.LEASTWISE_ENCRYPTION_KEYS = [old]
    columns = {Cluster: "sealed_credential", RegistryCredential: "sealed_config", Sink: "sealed_address"}
    for model, column in columns.items():
        model.objects.create(name="kept", **{column: seal(VALUES)})
    RegistryCredential.objects.create(name="anonymous")

    settings.LEASTWISE_ENCRYPTION_KEYS = [new, old]
    assert reseal() == Rotation(resealed=3, unopened=["sink stranded"])
    assert reseal() == Rotation(current=3, unopened=["sink stranded"])
    assert Event.objects.get(reason="KeyRotated").evidence

    settings.LEASTWISE_ENCRYPTION_KEYS = [new]
    for model, column in columns.items():
        assert unseal(getattr(model.objects.get(name="kept"), column)) == VALUES
    assert Sink.objects.get(name="stranded").sealed_address == stranded.sealed_address


def test_a_data_folder_gets_a_new_key(tmp_path):
    data = DataDir(tmp_path)
    old = data.secrets()
    server = Postgres(data.postgres, old.postgres_password, durable=False)
    data.write_settings(
        {
            "DATABASE_URL": server.url,
            "REDIS_URL": f"unix://{tmp_path}/absent",
            "LEASTWISE_SECRET_KEY": old.secret_key,
            "LEASTWISE_ENCRYPTION_KEYS": old.encryption_key,
        }
    )
    env = user_environment() | data.settings() | {"DJANGO_SETTINGS_MODULE": "controlplane.settings"}
    with Supervisor(tmp_path / "logs") as supervisor:
        server.start(supervisor)
        subprocess.run([sys.executable, "-c", ADD_SINK], env=env, check=True, capture_output=True)

    def rotate():
        command = python("controlplane.cli", "rotate-key", "--data-dir", tmp_path)
        return subprocess.run(command, env=user_environment(), capture_output=True, text=True, check=False)

    with data.claimed():
        assert "is in use" in rotate().stderr
    ended = rotate()
    assert (ended.returncode, ended.stdout) == (0, "Sealed anew: 1. Already under the new key: 0.\n"), ended.stderr

    new = data.secrets().encryption_key
    assert old.encryption_key != new == data.settings()["LEASTWISE_ENCRYPTION_KEYS"]
    assert (tmp_path / "retired-keys").read_text().split() == [old.encryption_key]
    with Supervisor(tmp_path / "logs") as supervisor:
        server.start(supervisor)
        with psycopg.connect(server.url) as database:
            (sealed,) = database.execute("SELECT sealed_address FROM extensions_sink").fetchone()
    assert b"planted" in Fernet(new).decrypt(sealed)
