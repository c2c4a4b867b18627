"""`leastwise rollout`: following and steering the rollout of an extension set."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import click

from controlplane.cli.completion import names_of
from controlplane.cli.kinds import KINDS
from controlplane.cli.options import note_option, timeout_option, yes_option
from controlplane.cli.output import Row, confirm, facts, note, print_data, say, section, table
from controlplane.cli.remote import Client, connect, segment
from controlplane.cli.reports import permission_lines
from controlplane.cli.terminal import NEEDS_PERSON, Failure, output_option
from controlplane.cli.waiting import readings, summary

PLANNING_SECONDS = 120
PLANNED = "Planned"
STATES = ("Ready", "NeedsApproval", "Halted", PLANNED)

set_argument = click.argument("name", shell_complete=names_of("extension-sets"))


@dataclass(frozen=True)
class RemoteSet:
    client: Client
    name: str

    def call(self, method: str, part: str = "", body: Any = None) -> Any:
        return self.client.call(method, f"extension-sets/{segment(self.name)}/{part}", body)

    def members(self) -> list[Row]:
        rows = self.client.rows(f"extension-sets/{segment(self.name)}/members/")
        return sorted(rows, key=lambda row: (row["wave"] is None, row["wave"], row["cluster"]))

    def readings(self, timeout: float) -> Iterator[Row]:
        """Each reading that is about its latest change. It raises once the time is up."""
        yield from readings(self._current, timeout, self.name, lambda row: summary(row["status"]))

    def planned(self) -> Row:
        return next(filter(self.is_planned, self.readings(PLANNING_SECONDS)))

    def is_planned(self, row: Row) -> bool:
        return row["status"]["reason"] != "Planning" and all(each["state"] != "Planning" for each in self.members())

    def _current(self) -> Row | None:
        row: Row = self.call("GET")
        return row if row["status"]["observed_generation"] == row["generation"] else None


@click.group()
def rollout() -> None:
    """Follow and steer the rollout of an extension set."""


@rollout.command()
@set_argument
@output_option("text", "json", "yaml")
def status(name: str, output: str) -> None:
    """Show its clusters by wave, with version, state and cause."""
    remote = RemoteSet(connect(), name)
    row, members = remote.call("GET"), remote.members()
    if output != "text":
        print_data({"set": row, "members": members}, output)
        return
    now = row["status"]
    state = f"{now['state']} ({now['reason']})"
    heading = {"Name": name, "Generation": row["generation"], "State": state, "Message": now["message"]}
    say("\n".join([*facts(heading | {"Next": now["next_step"]}), "", *table(members, KINDS["members"].columns)]))


@rollout.command()
@set_argument
@click.option("--for", "state", type=click.Choice(STATES, case_sensitive=False), default="Ready", show_default=True)
@click.option("--keep-waiting", is_flag=True, help="Go on waiting while it needs a person.")
@timeout_option("30m")
def wait(name: str, state: str, keep_waiting: bool, timeout: int) -> None:
    """Wait until it is Ready, or in another state. Planned is once every cluster has its plan.

    Exits with 4 when the time is up, and with 5 as soon as it is halted, or waits for an approval or a promotion.
    """
    remote, started, shown = RemoteSet(connect(), name), time.monotonic(), ""
    for row in remote.readings(timeout):
        if (now := row["status"])["state"] == state or (state == PLANNED and remote.is_planned(row)):
            say(f"{name} is {state}. {now['message']}")
            return
        if now["state"] in ("NeedsApproval", "Halted") and state != PLANNED and not keep_waiting:
            raise Failure(f"{name} needs a person. {summary(now)}\n{now['next_step']}", NEEDS_PERSON)
        if summary(now) != shown:
            note(f"{time.monotonic() - started:4.0f}s  {(shown := summary(now))}")


@rollout.command()
@set_argument
@click.option(
    "--digest", "digests", multiple=True, help="Approve only this change, as `diff` showed it. May be repeated."
)
@note_option
@yes_option
def approve(name: str, digests: tuple[str, ...], note: str, yes: bool) -> None:
    """Approve what it gains, on every cluster where you may."""
    remote = RemoteSet(connect(), name)
    now = remote.planned()["status"]
    waiting = remote.call("GET", "review/")
    if not waiting["reviews"]:
        raise Failure(f"Nothing of {name} waits for approval. {summary(now)}")
    chosen = [review for review in waiting["reviews"] if not digests or review["digest"] in digests]
    confirm("Approve it?", (line for review in chosen for line in _review_lines(review)), yes or not chosen)
    consent = {"generation": waiting["generation"], "digests": digests or [review["digest"] for review in chosen]}
    remote.call("POST", "approve/", consent | {"note": note})
    left = [cluster for review in remote.call("GET", "review/")["reviews"] for cluster in review["clusters"]]
    say(f"Generation {waiting['generation']} of {name} is approved.")
    if left:
        raise Failure(f"It still waits for approval on {', '.join(left)}.", NEEDS_PERSON)


@rollout.command()
@set_argument
def promote(name: str) -> None:
    """Let the wave that waits for a person begin."""
    remote = RemoteSet(connect(), name)
    row = remote.planned()
    remote.call("POST", "promote/", {"generation": row["generation"]})
    say(f"Wave {row['status']['wave']} of {name} may begin.")


@rollout.command()
@set_argument
@yes_option
def prune(name: str, yes: bool) -> None:
    """Confirm the uninstall from clusters that it no longer selects."""
    remote = RemoteSet(connect(), name)
    generation, leaving = remote.planned()["generation"], [row for row in remote.members() if not row["wave"]]
    confirm("Uninstall it from these?", table(leaving, KINDS["members"].columns), yes or not leaving)
    remote.call("POST", "prune/", {"generation": generation})
    say(f"{name} is being uninstalled from them.")


@rollout.command()
@set_argument
def pause(name: str) -> None:
    """Let no further cluster begin."""
    RemoteSet(connect(), name).call("POST", "pause/")
    say(f"The rollout of {name} is paused.")


@rollout.command()
@set_argument
def resume(name: str) -> None:
    """End a pause, or try again what was rolled back or has failed."""
    RemoteSet(connect(), name).call("POST", "resume/")
    say(f"The rollout of {name} is resumed.")


@rollout.command()
@set_argument
@yes_option
def rollback(name: str, yes: bool) -> None:
    """Take every cluster that has changed back to what it ran before."""
    remote = RemoteSet(connect(), name)
    generation = remote.call("GET")["generation"]
    confirm("Roll it back?", [*table(remote.members(), KINDS["members"].columns), "", "Data is not rolled back."], yes)
    remote.call("POST", "rollback/", {"generation": generation})
    say(f"{name} goes back, and stays there until it declares something else or is resumed.")


def _review_lines(review: Row) -> list[str]:
    return [
        f"{review['package']} {review['version']} on {', '.join(review['clusters'])} ({review['digest']})",
        *section("Waits because", review["waits_because"]),
        *section("Permissions", permission_lines(review)),
        *section("Risks", (f"{risk['severity']}: {risk['title']}" for risk in review["risks"])),
        "",
    ]
