"""Dumping and loading one database, with PostgreSQL's own programs."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, Self

import psycopg
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from controlplane.backups.archive import BackupError
from controlplane.local.programs import Programs

CONNECT_SECONDS = 10
TABLES = "SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname = current_schema()"
SESSIONS = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'leastwise'"
# Not through the models: it must hold before any role can start, and the dump may be of an earlier release.
FREEZE = """
    RESET search_path;
    INSERT INTO extensions_freeze (created_at, updated_at, created_by, note)
    VALUES (now(), now(), 'A restore', 'Compare the declarations with what runs, and then lift the freeze.')
    ON CONFLICT DO NOTHING
"""

# libpq has no variable for these, but reads them from a service file.
FILED = ("sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key")
SECRET_PARAMETERS = ("password", *FILED)


@dataclass(frozen=True)
class Database:
    parameters: dict[str, Any] = field(repr=False)  # as libpq names them

    @classmethod
    def at(cls, url: str) -> Self:
        try:
            return cls(conninfo_to_dict(url))
        except psycopg.ProgrammingError:  # whose message quotes the URL
            raise BackupError("DATABASE_URL is malformed.") from None

    def tables(self) -> list[str]:
        return self._column(TABLES)

    def is_in_use(self) -> bool:
        return bool(self._column(SESSIONS))

    def dump(self, file: Path) -> None:
        """From one snapshot, so Leastwise can go on working meanwhile."""
        if not any(table.endswith(".extensions_extension") for table in self.tables()):
            raise BackupError("The database holds no Leastwise to back up. Is DATABASE_URL right?")
        self._run("pg_dump", "--format=custom", f"--file={file}", self._target)

    def load(self, dump: Path, *, frozen: bool) -> None:
        """Put the dump in the place of every table. It is one transaction, so a failure changes nothing."""
        script = dump.with_suffix(".sql")  # not a pipe, whose early end psql would take for success
        self._run("pg_restore", "--no-owner", "--no-privileges", "--no-comments", f"--file={script}", str(dump))
        clearing = [f"--command=DROP TABLE {', '.join(tables)} CASCADE"] if (tables := self.tables()) else []
        # Terse, since the detail of an error quotes rows.
        options = ["--no-psqlrc", "--single-transaction", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse"]
        freezing = [f"--command={FREEZE}"] if frozen else []
        self._run("psql", *options, *clearing, f"--file={script}", *freezing, "--command=ANALYZE", self._target)

    @property
    def _target(self) -> str:
        """Without secrets, since every user of the machine can read a command line."""
        public = {name: value for name, value in self._connection.items() if name not in SECRET_PARAMETERS}
        return f"--dbname={make_conninfo(**public)}"

    @property
    def _connection(self) -> dict[str, Any]:
        return {"connect_timeout": CONNECT_SECONDS, **self.parameters, "application_name": "leastwise backup"}

    def _column(self, query: str) -> list[Any]:
        try:
            with psycopg.connect(**self._connection) as connection:
                return [value for (value,) in connection.execute(query)]
        except psycopg.Error as error:
            raise BackupError(f"Cannot use the database: {' '.join(str(error).split())}") from None

    def _run(self, name: str, *arguments: str) -> None:
        major = int(self._column("SHOW server_version_num")[0]) // 10_000
        command = [_program(name, major), *arguments]
        with secrets_in_environment(self.parameters) as login:
            done = subprocess.run(command, env={**os.environ, **login}, capture_output=True, text=True, check=False)
        if done.returncode:
            raise BackupError(f"{name} ended with status {done.returncode}:", *done.stderr.splitlines()[-5:])


def _program(name: str, major: int) -> str | Path:
    """Of the server's own version: an older one refuses it, and a newer one writes what it cannot load."""
    if installed := shutil.which(name):
        says = subprocess.run([installed, "--version"], capture_output=True, text=True, check=False).stdout
        if re.search(rf"\(PostgreSQL\) {major}\D", says):
            return installed
    advice = f"Put the client programs of PostgreSQL {major} on the PATH."
    return Programs(f"PostgreSQL {major}", (f"postgresql {major}.*",), advice).path(name)


@contextmanager
def secrets_in_environment(parameters: Mapping[str, Any]) -> Iterator[dict[str, str]]:
    """The variables that give a program the secret ones of libpq's parameters, while the block lasts."""
    variables = {"PGPASSWORD": str(password)} if (password := parameters.get("password")) else {}
    if not (filed := {name: str(parameters[name]) for name in FILED if name in parameters}):
        yield variables
        return
    for name, value in filed.items():
        if "service" in parameters:  # a program reads one service only
            raise BackupError(f"DATABASE_URL has both service and {name}. Move {name} into that service's file.")
        if "\n" in value or value != value.rstrip():
            raise BackupError(f"The {name} in DATABASE_URL cannot hold a line break, or end in white space.")
    with NamedTemporaryFile("w", encoding="utf-8", prefix="leastwise-") as file:  # for its owner alone
        file.writelines(["[leastwise]\n", *(f"{name}={value}\n" for name, value in filed.items())])
        file.flush()
        yield variables | {"PGSERVICEFILE": file.name, "PGSERVICE": "leastwise"}
