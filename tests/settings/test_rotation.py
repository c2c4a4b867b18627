"""Replacing the encryption key."""

import io
import subprocess
import sys

import psycopg
import pytest
from cryptography.fernet import Fernet

from controlplane.doctor.checks import check_keys
from controlplane.doctor.findings import Level
from controlplane.local.datadir import DataDir
from controlplane.local.stores import Postgres
from controlplane.local.supervisor import Supervisor, python
from extensions.actions.bundles import upload_bundle
from extensions.actions.keys import Rotation, reseal
from extensions.errors import InputError
from extensions.models import Cluster, Event, RegistryCredential, Sink
from extensions.models.fields import seal, unseal
from extensions.models.sealed import SealedContent
from tests.ingest.support import releases
from tests.support.bundles import as_tar, bundle_files
from tests.support.product import user_environment
from tests.support.uploads import add_catalog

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


def test_secret_values_bundles_catalogs_and_revisions_move_too(operator, administrator, settings):
    config = {"commonAnnotations": {"token": "planted"}}
    add_catalog(administrator, *releases(operator, "1.0.0"))
    operator.install(secret_config=config)

    def content():
        return [[row.data for row in model.objects.order_by("pk")] for model in SealedContent.__subclasses__()]

    before, new = content(), new_key()
    settings.LEASTWISE_ENCRYPTION_KEYS = [new, *settings.LEASTWISE_ENCRYPTION_KEYS]
    assert check_keys().level == Level.WARNING
    assert reseal().unopened == []

    settings.LEASTWISE_ENCRYPTION_KEYS = [new]
    assert check_keys().level == Level.OK
    assert all(before)
    assert (content(), operator.extension.secret_config) == (before, config)
    assert operator.run_pass().state == "Ready"


def test_a_bundle_under_a_lost_key_says_so_until_it_is_uploaded_again(administrator, settings):
    def upload():
        return upload_bundle(administrator, file=io.BytesIO(as_tar(bundle_files())), filename="widgets.tgz")[0]

    bundle = upload()
    settings.LEASTWISE_ENCRYPTION_KEYS = [new_key()]
    with pytest.raises(InputError, match=f"Archive of {bundle}: no key in LEASTWISE_ENCRYPTION_KEYS opens it"):
        bundle.load()
    assert f"No key opens the data of the bundle archive Archive of {bundle}." == check_keys().message
    assert upload().load().package == bundle.package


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
