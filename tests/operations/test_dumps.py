import os
import subprocess
from pathlib import Path

import pytest
from django.db import connection

from controlplane.backups.archive import BackupError
from controlplane.backups.dumps import Database, secrets_in_environment


@pytest.mark.usefixtures("db")
def test_no_secret_reaches_the_command_line_of_pg_dump(tmp_path, monkeypatch):
    parameters = Database.at(os.environ["DATABASE_URL"]).parameters | {"dbname": connection.settings_dict["NAME"]}
    calls, run = [], subprocess.run

    def watched(command, **options):
        calls.append((command, options.get("env")))
        return run(command, **options)

    monkeypatch.setattr(subprocess, "run", watched)
    Database({"password": "unused-password", **parameters, "sslpassword": "open sesame"}).dump(tmp_path / "dump")

    command, environment = calls[-1]
    assert (tmp_path / "dump").read_bytes().startswith(b"PGDMP")
    assert "password=" not in str(command)
    assert not Path(environment["PGSERVICEFILE"]).exists()


def test_the_passphrase_of_a_key_is_in_a_private_file():
    with secrets_in_environment({"host": "db", "password": "one", "sslpassword": "open sesame"}) as variables:
        file = Path(variables["PGSERVICEFILE"])
        assert file.read_text() == f"[{variables['PGSERVICE']}]\nsslpassword=open sesame\n"
        assert (file.stat().st_mode & 0o077, variables["PGPASSWORD"]) == (0, "one")


@pytest.mark.parametrize("parameters", [{"sslpassword": "a\nhost=b"}, {"sslpassword": "a", "service": "mine"}])
def test_a_secret_that_the_file_cannot_carry_is_refused(parameters):
    with pytest.raises(BackupError, match="sslpassword"), secrets_in_environment(parameters):
        pass
