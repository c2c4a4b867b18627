"""The commands for credentials that no declaration holds."""

import click

from controlplane.cli.completion import names_of
from controlplane.cli.exits import Failure
from controlplane.cli.formats import output_option
from controlplane.cli.output import note, print_data, say
from controlplane.cli.prompts import read_secret
from controlplane.cli.remote import connect, segment


@click.command("create-token")
@click.argument("name")
@click.option("--read-only", is_flag=True, help="It can change nothing.")
@click.option("--days", type=click.IntRange(1), help="How long it lasts. Never longer than the token in use.")
@output_option("text", "json", "yaml")
def create_token(name: str, read_only: bool, days: int | None, output: str) -> None:
    """Print a new API token of yours. It is shown only once."""
    wanted = {"name": name, "read_only": read_only} | ({"lifetime_days": days} if days else {})
    token = connect().call("POST", "tokens/", wanted)
    if output == "text":
        note(f"It expires at {token['expires_at']}. `leastwise delete token {token['id']}` revokes it.")
        say(token["secret"])
    else:
        print_data(token, output)


@click.command("set-password")
@click.argument("username", shell_complete=names_of("users"))
def set_password(username: str) -> None:
    """Set a user's password, as an overall administrator.

    It asks for the password, or reads it from standard input. The user's sessions end, and their tokens stay.
    """
    client = connect()
    if not (password := read_secret("New password", twice=True)):
        raise Failure("The password is empty.")
    client.call("PATCH", f"users/{segment(username)}/", {"password": password})
    say(f"The password of {username} is set.")
