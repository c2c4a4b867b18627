import json
import os
import stat
import tarfile

import psycopg
import pytest

from controlplane.backups import archive
from controlplane.backups.archive import BackupError
from controlplane.backups.dumps import Database
from controlplane.local.datadir import DataDir, Secrets
from tests.operations.support import diagnosis, leastwise, scraped
from tests.support import until
from tests.support.product import running

GREETER = "clusters/sandbox/extensions/greeter/"


@pytest.fixture(scope="module")
def backup(product, tmp_path_factory):
    file = tmp_path_factory.mktemp("backups") / "running.tar"
    assert "It holds the keys" in leastwise("backup", file, "--data-dir", product.data_dir)
    return file


@pytest.fixture
def external(stores):
    """The settings of a deployment with an empty database."""
    server = os.environ["DATABASE_URL"]
    with psycopg.connect(server, autocommit=True) as connection:
        connection.execute("CREATE DATABASE restored")
        yield {
            "DATABASE_URL": server.rpartition("/")[0] + "/restored",
            "REDIS_URL": os.environ["REDIS_URL"].rpartition("/")[0] + "/9",
            "LEASTWISE_SECRET_KEY": Secrets().secret_key,
            "LEASTWISE_ENCRYPTION_KEYS": Secrets().encryption_key,
            "LEASTWISE_ALLOW_LOOPBACK": "true",
        }
        connection.execute("DROP DATABASE restored WITH (FORCE)")


def manifest(file):
    with tarfile.open(file) as tar:
        return json.load(tar.extractfile("manifest.json"))


def test_a_backup_comes_to_life_in_an_empty_folder(product, backup, tmp_path):
    folder = tmp_path / "data"
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert "Warning" not in leastwise("restore", backup, "--data-dir", folder, "--freeze")

    # Once more round, from a stopped database and with no keys: the folder's own then stay.
    assert "holds no keys" in leastwise("backup", tmp_path / "stopped.tar", "--data-dir", folder, "--without-keys")
    assert manifest(tmp_path / "stopped.tar")["secrets"] == {}
    assert "--replace" in leastwise("restore", tmp_path / "stopped.tar", "--data-dir", folder, expect=1)
    assert "Warning" not in leastwise("restore", tmp_path / "stopped.tar", "--data-dir", folder, "--replace")
    assert {path.name for path in folder.glob("replaced-*/*")} == {"postgres", "secrets.json"}

    with running(folder) as restored:
        assert (restored.token, restored.password) == (product.token, product.password)
        assert restored.api("GET", GREETER)[1]["source"] == product.api("GET", GREETER)[1]["source"]
        assert restored.api("POST", f"{GREETER}reconcile/")[0] < 300
        until(lambda: restored.api("GET", GREETER)[1]["status"]["reason"] == "Frozen", "the freeze to hold")
        until(lambda: (now := scraped(restored)).total("workers") == 3 and now.total("watchers"), "the other roles")
        found = diagnosis("--data-dir", folder)
    assert "knows Leastwise as system:serviceaccount:" in found["cluster sandbox"]["message"]
    assert found["queue passes"]["level"] == found["watchers"]["level"] == "ok"


def test_nothing_is_overwritten_unasked_or_while_it_runs(product, backup):
    before = backup.read_bytes()

    assert "exists already" in leastwise("backup", backup, "--data-dir", product.data_dir, expect=1)
    assert "in use" in leastwise("restore", backup, "--data-dir", product.data_dir, "--replace", expect=1)
    assert backup.read_bytes() == before


def test_an_external_database_is_restored_and_backed_up(product, backup, external, tmp_path):
    assert "made under other encryption keys" in leastwise("restore", backup, **external)
    external["LEASTWISE_ENCRYPTION_KEYS"] = DataDir(product.data_dir).secrets().encryption_key
    assert "holds no keys" in leastwise("backup", file := tmp_path / "external.tar", **external)
    assert external["LEASTWISE_ENCRYPTION_KEYS"].encode() not in file.read_bytes()

    with psycopg.connect(external["DATABASE_URL"], application_name="leastwise") as connection:
        assert "Stop its web servers" in leastwise("restore", file, "--replace", expect=1, **external)
        connection.execute("UPDATE extensions_cluster SET name = name || '-changed'")
    assert "not empty" in leastwise("restore", file, expect=1, **external)
    assert "Warning" not in leastwise("restore", file, "--replace", **external)

    found = diagnosis(expect=3, **external)
    assert found["cluster sandbox"]["level"] == found["encryption keys"]["level"] == "ok"
    assert found["queue pulls"]["next_step"] == "Run `leastwise worker --queue pulls`."


def test_a_load_that_fails_midway_changes_nothing(backup, external):
    with psycopg.connect(external["DATABASE_URL"]) as connection:
        connection.execute("CREATE TABLE kept (); CREATE VIEW knox_authtoken AS SELECT 1")
    database = Database.at(external["DATABASE_URL"])

    with archive.opened(backup) as (_, dump), pytest.raises(BackupError, match="already exists"):
        database.load(dump, frozen=False)
    assert database.tables() == ["public.kept"]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda whole: b"no archive", "is not a whole backup"),
        (lambda whole: whole[: len(whole) // 2], "is not a whole backup"),
        (lambda whole: whole.replace(b"PGDMP", b"PGDMQ"), "is damaged"),
        (lambda whole: whole.replace(b'"format": 1', b'"format": 2'), "newer Leastwise"),
    ],
)
def test_a_damaged_backup_is_refused_before_anything_is_made(backup, tmp_path, damage, words):
    (tmp_path / "damaged.tar").write_bytes(damage(backup.read_bytes()))

    assert words in leastwise("restore", tmp_path / "damaged.tar", "--data-dir", tmp_path / "data", expect=1)
    assert not (tmp_path / "data").exists()


def test_a_folder_without_an_installation_gives_no_backup(tmp_path):
    assert "holds no Leastwise" in leastwise("backup", tmp_path / "backup.tar", "--data-dir", tmp_path, expect=1)
    assert not list(tmp_path.iterdir())
