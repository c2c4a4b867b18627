"""`leastwise apply` and `diff`. Nothing here may import Django."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

from controlplane.cli.differences import Result, changed_fields, diff_lines, differs, hold_of, summary, title
from controlplane.cli.markdown import as_markdown
from controlplane.cli.options import cluster_choice
from controlplane.cli.remote import connect
from controlplane.cli.terminal import FINDING, output_option
from extensions.errors import printable
from extensions.gitops.files import gather
from extensions.manifests.yaml import write_documents

Command = TypeVar("Command", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "-f",
        "--filename",
        "paths",
        type=click.Path(path_type=Path, readable=False, allow_dash=True),
        multiple=True,
        required=True,
        help="A file, a folder, or - for standard input. May be repeated.",
    ),
    cluster_choice("For documents that name none. The default is the only one."),
)


def declaration_options(command: Command, *more_formats: str) -> Command:
    """Adds the parameters `paths`, `cluster` and `output`."""
    for option in reversed([*_OPTIONS, output_option("text", "json", "yaml", *more_formats)]):
        command = option(command)
    return command


def send(paths: Iterable[Path], cluster: str | None, **options: bool | str) -> dict[str, Any]:
    sources, documents = zip(*gather(paths, sys.stdin.buffer), strict=True)
    body = {"documents": documents, "sources": sources, **options} | ({} if cluster is None else {"cluster": cluster})
    answer: dict[str, Any] = connect().call("POST", "apply/", body)
    return answer


def report(answer: dict[str, Any], output: str, lines: Iterable[str]) -> None:
    for result in answer["results"]:
        for warning in result["warnings"]:
            click.echo(printable(f"Warning: {title(result)}: {warning}"), err=True)
    if output == "text":
        ending = " (dry run: nothing was changed)" if answer["dry_run"] else ""
        for line in (*lines, summary(answer) + ending):
            click.echo(printable(line))
    else:
        click.echo(json.dumps(answer, indent=2) if output == "json" else write_documents([answer]).rstrip())


@click.command()
@declaration_options
@click.option("--dry-run", is_flag=True, help="Check everything, and change nothing.")
def apply(paths: tuple[Path, ...], cluster: str | None, output: str, dry_run: bool) -> None:
    """Create or update all that files declare, or nothing.

    Takes Leastwise's declarations, OLMv1's ClusterExtension and ClusterCatalog, and Flux's HelmRelease with its source.
    It never deletes a record.
    """
    answer = send(paths, cluster, dry_run=dry_run)
    report(answer, output, _apply_lines(answer["results"]))


def _apply_lines(results: list[Result]) -> Iterator[str]:
    for result in results:
        yield f"{title(result)} {result['outcome']}"
        yield from changed_fields(result)
        yield from hold_of(result)


def _diff_options(command: Command) -> Command:
    return declaration_options(command, "markdown")


@click.command()
@_diff_options
@click.option(
    "--git-folder", metavar="NAME", help="Check them as this Git folder's content, and show what it would prune."
)
def diff(paths: tuple[Path, ...], cluster: str | None, output: str, git_folder: str | None = None) -> None:
    """Show what `apply` would change, with each extension's plan.

    A read-only token will do. `-o markdown` gives the comment for a pull request.

    Exits with 0 if nothing would change, and with 3 if something would, or if a pin, a rejection, a pause or a
    freeze keeps a stored declaration from taking effect.
    """
    answer = send(paths, cluster, dry_run=True, plans=True, **({"git_folder": git_folder} if git_folder else {}))
    differing, pruned = list(filter(differs, answer["results"])), answer.get("pruned", [])
    if output == "markdown":
        click.echo(as_markdown(answer, differing).encode())
    else:
        report(answer, output, [*diff_lines(differing), *(f"- {record}" for record in pruned)])
    if differing or pruned:
        raise click.exceptions.Exit(FINDING)
