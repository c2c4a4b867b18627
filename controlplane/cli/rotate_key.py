"""`leastwise rotate-key`"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from cryptography.fernet import Fernet

from controlplane.cli.installation import chosen_folder, data_dir_option, start_django
from controlplane.cli.output import say
from controlplane.cli.terminal import FINDING, Failure, Unreachable
from controlplane.local.datadir import DataDir, superseding
from controlplane.local.host import write_private
from controlplane.local.stores import Postgres
from controlplane.local.supervisor import Supervisor

if TYPE_CHECKING:
    from extensions.actions.keys import Rotation

KEYS = "LEASTWISE_ENCRYPTION_KEYS"
MOST_NAMED = 20


@click.command("rotate-key")
@data_dir_option
def rotate_key(data_dir: Path | None) -> None:
    """Seal all stored credentials and secrets with a new encryption key.

    That is the first of LEASTWISE_ENCRYPTION_KEYS. For a data folder it makes one, and `up` must be stopped.
    Exits with 3 if no key opens some of them.
    """
    try:
        rotation = _rotate_folder(data) if (data := chosen_folder(data_dir)) else _reseal()
    except OSError as error:  # a folder that cannot be written, a full disk
        raise Failure(str(error)) from error
    say(f"Sealed anew: {rotation.resealed}. Already under the new key: {rotation.current}.")
    if unopened := rotation.unopened:
        more = f" and {len(unopened) - MOST_NAMED} more" if unopened[MOST_NAMED:] else ""
        advice = f"Add the key that sealed them to {KEYS}, or give each credential, value and upload again."
        raise Failure(f"No key opens what is sealed for: {', '.join(unopened[:MOST_NAMED])}{more}. {advice}", FINDING)


def _rotate_folder(data: DataDir) -> "Rotation":
    """Until the last step the folder holds both keys, so a run that is cut short loses nothing."""
    if not data.env_file.exists():
        raise Failure(f"`leastwise up` has not run in {data.path}. Name its folder, or set DATABASE_URL.")
    with data.claimed(), _database(data) as url:
        former = data.secrets().encryption_key
        if not set(data.settings()[KEYS].split(",")) <= set(former.split(",")):
            raise Failure(f"`up` took {KEYS} from its environment, so change it there, and leave out --data-dir.")
        new = Fernet.generate_key().decode()
        both = f"{new},{former}"
        data.write_secrets(replace(data.secrets(), encryption_key=both))
        data.write_settings(data.settings() | {KEYS: both})
        os.environ.update(superseding(data.settings()), DATABASE_URL=url)
        rotation = _reseal()
        retired = data.path / "retired-keys"
        write_private(retired, (retired.read_text() if retired.exists() else "") + former.replace(",", "\n") + "\n")
        data.write_settings(data.settings() | {KEYS: new})
        data.write_secrets(replace(data.secrets(), encryption_key=new))
    return rotation


@contextmanager
def _database(data: DataDir) -> Iterator[str]:
    url, password = data.settings()["DATABASE_URL"], data.secrets().postgres_password
    if password not in url:  # `up` was given a server
        yield url
        return
    server = Postgres(data.postgres, password)
    with Supervisor(data.path / "logs") as supervisor:
        server.start(supervisor)
        yield server.url


def _reseal() -> "Rotation":
    start_django()
    from django.db import Error, connections

    from extensions.actions.keys import reseal

    try:
        return reseal()
    except Error as error:
        raise Unreachable(f"Cannot use the database: {' '.join(str(error).split())}") from error
    finally:
        connections.close_all()
