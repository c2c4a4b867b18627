"""`leastwise login` and `logout`."""

import os
from pathlib import Path

import click

from controlplane.cli.exits import Failure
from controlplane.cli.logins import SERVER, Login, login_file, read_login, save_login, server_url
from controlplane.cli.output import note, say
from controlplane.cli.prompts import read_secret
from controlplane.cli.remote import Client


@click.command()
@click.argument("url", required=False)
@click.option("--data-dir", type=click.Path(path_type=Path), help="Use the `leastwise up` that runs in this folder.")
def login(url: str | None, data_dir: Path | None) -> None:
    """Save a server's address and an API token.

    It asks for the token, or reads it from standard input, so that it stays out of the shell's history.
    """
    if url and not data_dir:
        chosen = Login.checked(server_url(url), read_secret("API token"))
    elif data_dir and not url:
        chosen = _local_login(data_dir)
    else:
        raise click.UsageError("Give either the server's URL or --data-dir.")
    username = Client(chosen).call("GET", "me/")["username"]
    say(f"Logged in to {chosen.url} as {username}. The token is kept in {save_login(chosen)}.")
    if os.environ.get(SERVER):
        note(f"Warning: {SERVER} is set, and is used instead until you unset it.")


@click.command()
def logout() -> None:
    """Forget the saved token.

    It stays valid until it expires, or until `leastwise delete token ID`.
    """
    try:
        login_file().unlink()
    except FileNotFoundError:
        say("No login was saved.")
    except OSError as error:
        raise Failure(f"{login_file()}: {error.strerror}.") from error
    else:
        say("Logged out.")


def _local_login(data_dir: Path) -> Login:
    if not (found := read_login(data_dir / "access.json")):
        raise Failure(f"{data_dir} has no access.json. Is `leastwise up` running with this --data-dir?")
    return found
