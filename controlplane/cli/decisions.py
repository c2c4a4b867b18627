"""The commands that decide about a revision. Each shows what it is about before it asks."""

import click

from controlplane.cli.completion import names_of
from controlplane.cli.finding import RemoteExtension
from controlplane.cli.options import cluster_option, extension_argument, note_option, yes_option
from controlplane.cli.output import Row, confirm, say
from controlplane.cli.remote import connect, segment
from controlplane.cli.reports import adoption_lines, plan_lines
from controlplane.cli.terminal import Failure
from controlplane.cli.waiting import planned_status, summary

PLANNING_SECONDS = 60

revision_option = click.option("--revision", "number", type=click.IntRange(1), metavar="N", help="Which revision.")


@click.command()
@click.argument("name", required=False, shell_complete=names_of("extensions"))
@cluster_option
@click.option("--package", help="In place of NAME: every revision of this package that waits, all or none.")
@revision_option
@click.option("--digest", help="Approve only if the revision has this digest, or the one that `diff` showed.")
@note_option
@yes_option
def approve(
    name: str | None,
    cluster: str | None,
    package: str | None,
    number: int | None,
    digest: str | None,
    note: str,
    yes: bool,
) -> None:
    """Approve the revision that waits, after seeing its plan."""
    if package and not (name or number or digest):
        _approve_together(package, cluster, note, yes)
        return
    if package or not name:
        raise click.UsageError("Give either NAME or --package. --revision and --digest go with NAME.")
    extension = RemoteExtension.named(name, cluster)
    revision = _proposal(extension, number)
    part, title = f"revisions/{revision['number']}/", _title(extension, revision)
    confirm("Approve it?", [title, *plan_lines(extension.get(f"{part}plan/")), ""], yes)
    extension.post(f"{part}approve/", {"digest": digest or revision["digest"], "note": note})
    say(f"{title} is approved.")


@click.command()
@extension_argument
@cluster_option
@revision_option
@note_option
def reject(name: str, cluster: str | None, number: int | None, note: str) -> None:
    """Reject the revision that waits.

    What is installed stays. `approve --revision N` takes it back.
    """
    extension = RemoteExtension.named(name, cluster)
    revision = _proposal(extension, number)
    extension.post(f"revisions/{revision['number']}/reject/", {"note": note})
    say(f"{_title(extension, revision)} is rejected.")


@click.command()
@extension_argument
@cluster_option
@revision_option
@yes_option
def rollback(name: str, cluster: str | None, number: int | None, yes: bool) -> None:
    """Go back to a revision that was ready, and stay there.

    The default is the one before that on the cluster. Data is not rolled back. `release` ends the pin.
    """
    extension = RemoteExtension.named(name, cluster)
    revision = extension.get(f"revisions/{number}/") if number else _previous(extension)
    part, title = f"revisions/{revision['number']}/", _title(extension, revision)
    # What it once waited for is history.
    plan = plan_lines(extension.get(f"{part}plan/") | {"waits_because": []})
    confirm("Go back to it?", [title, *plan, "", "Data is not rolled back."], yes)
    extension.post(f"{part}rollback/")
    say(f"{title} is pinned, until `leastwise release {name}`.")


@click.command()
@extension_argument
@click.argument("finding")
@cluster_option
@revision_option
@click.option("--note", required=True, help="Why it is safe to go ahead.")
def waive(name: str, finding: str, cluster: str | None, number: int | None, note: str) -> None:
    """Let the newest revision go ahead despite a finding.

    FINDING is an id that `describe` shows.
    """
    extension = RemoteExtension.named(name, cluster)
    if not (revision := extension.get(f"revisions/{number}/") if number else extension.newest_revision()):
        raise Failure(f"{extension} has no revision yet.")
    extension.post(f"revisions/{revision['number']}/findings/{segment(finding)}/waive/", {"note": note})
    say(f"{_title(extension, revision)}: {finding} is waived.")


@click.command()
@extension_argument
@cluster_option
@yes_option
def adopt(name: str, cluster: str | None, yes: bool) -> None:
    """Let an extension take over objects that exist already."""
    extension = RemoteExtension.named(name, cluster)
    adoption = extension.get("adoption/")
    is_possible = adoption["objects"] and not adoption["blockers"]  # if not, the server says why
    confirm("Take them over?", adoption_lines(adoption), yes or not is_possible)
    extension.post("adopt/", {"digest": adoption["digest"]})
    say(f"{extension} may take them over.")


def _approve_together(package: str, cluster: str | None, note: str, yes: bool) -> None:
    client = connect()
    if not (waiting := list(client.rows("approvals/", {"package": package, "cluster": cluster}))):
        raise Failure(f"No revision of the package {package} waits for approval.")
    titles, preview = [], []
    for row in waiting:
        extension = RemoteExtension(client, row["cluster"], row["extension"])
        titles.append(_title(extension, row))
        preview += [titles[-1], *plan_lines(extension.get(f"revisions/{row['number']}/plan/")), ""]
    confirm(f"Approve all {len(waiting)}?", preview, yes)
    shown = [{key: row[key] for key in ("cluster", "extension", "number", "digest")} for row in waiting]
    client.call("POST", "approvals/", {"revisions": shown, "note": note})
    say("\n".join(f"{title} is approved." for title in titles))


def _proposal(extension: RemoteExtension, number: int | None) -> Row:
    status = planned_status(extension, PLANNING_SECONDS)
    revision: Row | None = extension.get(f"revisions/{number}/") if number else extension.pending_revision()
    if not revision:
        raise Failure(f"No revision of {extension} waits for a decision. {summary(status)}")
    return revision


def _previous(extension: RemoteExtension) -> Row:
    ready = [row for row in extension.rows("revisions/") if row["installed_at"]]
    current = extension.get(f"revisions/{ready[0]['number']}/plan/")["from_revision"] if ready else None
    if not (earlier := [row for row in ready if row["number"] != current]):
        raise Failure(f"{extension} has no earlier revision that was ready.")
    return max(earlier, key=lambda row: (row["installed_at"], row["number"]))


def _title(extension: RemoteExtension, revision: Row) -> str:
    content = f"{revision['package']} {revision['version']}".strip()
    return f"Revision {revision['number']} of {extension} ({content})"
