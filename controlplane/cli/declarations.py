"""What `apply` and `diff` share. Nothing here may import Django."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

from controlplane.cli.options import cluster_choice
from controlplane.cli.remote import connect
from controlplane.cli.terminal import output_option
from extensions.errors import printable
from extensions.gitops.files import gather
from extensions.manifests.yaml import write_documents

Command = TypeVar("Command", bound=Callable[..., Any])
Result = dict[str, Any]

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
    output_option("text", "json", "yaml"),
)


def declaration_options(command: Command) -> Command:
    """Adds the parameters `paths`, `cluster` and `output`."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def send(paths: Iterable[Path], cluster: str | None, **options: bool) -> dict[str, Any]:
    sources, documents = zip(*gather(paths, sys.stdin.buffer), strict=True)
    body = {"documents": documents, "sources": sources, **options} | ({} if cluster is None else {"cluster": cluster})
    answer: dict[str, Any] = connect().call("POST", "apply/", body)
    return answer


def report(answer: dict[str, Any], output: str, lines: Iterable[str]) -> None:
    for result in answer["results"]:
        for warning in result["warnings"]:
            click.echo(printable(f"Warning: {title(result)}: {warning}"), err=True)
    if output == "text":
        for line in (*lines, _summary(answer)):
            click.echo(printable(line))
    else:
        click.echo(json.dumps(answer, indent=2) if output == "json" else write_documents([answer]).rstrip())


def title(result: Result) -> str:
    metadata = result["metadata"]
    return f"{result['kind']} {'/'.join(metadata[key] for key in ('cluster', 'namespace', 'name') if key in metadata)}"


def changed_fields(result: Result) -> Iterator[str]:
    for field, change in result["changes"].items():
        values = " -> ".join(json.dumps(change[side], ensure_ascii=False) for side in ("from", "to") if change)
        yield f"    {field}: {values or 'changed'}"


def hold_of(result: Result) -> Iterator[str]:
    if hold := result.get("held_back"):  # an older server does not say
        yield f"    not in effect: {hold}"


def _summary(answer: dict[str, Any]) -> str:
    counts = Counter(result["outcome"] for result in answer["results"])
    summary = ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("created", "updated", "unchanged"))
    if held := sum(bool(result.get("held_back")) for result in answer["results"]):
        summary += f"; {held} not in effect"
    return f"{summary} (dry run: nothing was changed)" if answer["dry_run"] else summary
