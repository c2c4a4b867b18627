"""Handing a connection's secrets to PostgreSQL's programs, other than on their command line."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from typing import Any

from controlplane.backups.errors import BackupError

# libpq has no variable for these, but reads them from a service file.
FILED = ("sslpassword", "oauth_client_secret", "scram_client_key", "scram_server_key")
SECRET_PARAMETERS = ("password", *FILED)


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
