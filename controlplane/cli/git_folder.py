"""`leastwise git-folder`: operating a folder in Git that Leastwise follows."""

import click

from controlplane.cli.completion import names_of
from controlplane.cli.kinds import KINDS
from controlplane.cli.options import timeout_option, yes_option
from controlplane.cli.output import Row, confirm, note, say, table
from controlplane.cli.remote import Client, connect, segment
from controlplane.cli.terminal import NEEDS_PERSON, REFUSED, Failure
from controlplane.cli.waiting import readings

folder_argument = click.argument("name", shell_complete=names_of("git-folders"))


@click.group("git-folder")
def git_folder() -> None:
    """Sync, pause or prune a folder in Git that is followed."""


@git_folder.command()
@folder_argument
@timeout_option("5m")
def sync(name: str, timeout: int) -> None:
    """Apply it now, and wait for the outcome.

    Exits with 1 if the commit is refused, and with 5 if it is paused or its pruning waits for a person.
    """
    (client := connect()).call("POST", f"{_path(name)}refresh/")
    _report(client, name, timeout)


@git_folder.command()
@folder_argument
@timeout_option("5m")
@yes_option
def prune(name: str, timeout: int, yes: bool) -> None:
    """Confirm a pruning that waits for a person."""
    client = connect()
    status = client.call("GET", _path(name))["status"]
    missing = [row for row in client.rows(f"{_path(name)}records/") if row["is_missing"]]
    confirm("Remove these?", table(missing, KINDS["records"].columns), yes or not missing)
    client.call("POST", f"{_path(name)}prune/", {"commit": status["commit"] or "none"})
    _report(client, name, timeout)


@git_folder.command()
@folder_argument
def pause(name: str) -> None:
    """Stop following it, so that a change by hand stays."""
    connect().call("POST", f"{_path(name)}pause/")
    say(f"{name} is paused.")


@git_folder.command()
@folder_argument
def resume(name: str) -> None:
    """End a pause."""
    connect().call("POST", f"{_path(name)}resume/")
    say(f"{name} is resumed.")


def _path(name: str) -> str:
    return f"git-folders/{segment(name)}/"


def _report(client: Client, name: str, timeout: int) -> None:
    def outcome() -> Row | None:
        status: Row = client.call("GET", _path(name))["status"]
        return None if status["state"] == "Pending" else status

    status = next(readings(outcome, timeout, name, lambda status: status["state"]))
    if status["state"] != "Ready":
        code = REFUSED if status["state"] == "Failed" else NEEDS_PERSON
        raise Failure(f"{name} is {status['state']}. {status['message']}".strip(), code)
    if status["message"]:
        note(status["message"])
    say(f"{name} is at {status['commit'][:12]} ({status['commit_subject']}), by {status['commit_author']}.")
