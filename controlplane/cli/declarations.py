"""`leastwise apply` and `diff`. Nothing here may import Django."""

import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import click

from controlplane.cli.options import cluster_choice
from controlplane.cli.remote import connect
from controlplane.cli.terminal import FINDING, output_option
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

SIGNS = {"created": "+", "updated": "~"}
STEPS = {"added": "add", "changed": "change", "recreated": "recreate", "pruned": "prune", "kept": "keep"}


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


@click.command()
@declaration_options
def diff(paths: tuple[Path, ...], cluster: str | None, output: str) -> None:
    """Show what `apply` would change, with each extension's plan.

    Exits with 0 if nothing would change, and with 3 if something would, or if a pin, a rejection, a pause or a
    freeze keeps a stored declaration from taking effect.
    """
    answer = send(paths, cluster, dry_run=True, plans=True)
    differing = [result for result in answer["results"] if result["outcome"] in SIGNS or result.get("held_back")]
    report(answer, output, _diff_lines(differing))
    if differing:
        raise click.exceptions.Exit(FINDING)


def _diff_lines(results: list[Result]) -> Iterator[str]:
    for result in results:
        yield f"{SIGNS.get(result['outcome'], '!')} {title(result)}"
        yield from changed_fields(result)
        yield from hold_of(result)
        if preview := result["preview"]:
            yield from (f"    {line}" for line in _outlook(preview))


def _outlook(preview: dict[str, Any]) -> Iterator[str]:
    if blocked := preview["blocked"]:
        yield f"No plan yet ({blocked['reason']}): {blocked['message']}"
        return
    plan = preview["plan"]
    yield f"Plan for {plan['package']} {plan['version']}:"
    yield from (f"  {line}" for line in _steps(plan))
    yield f"  permissions: {len(plan['permissions_added'])} added, {len(plan['permissions_removed'])} removed"
    for finding in plan["findings"]:
        yield f"  {'blocked' if finding['blocks'] and not finding['waiver'] else 'finding'}: {finding['message']}"
    yield from (f"  waits for approval: {reason}" for reason in plan["waits_because"])
    yield from (f"  note: {note}" for note in (*plan["warnings"], *plan["notes"]))


def _steps(plan: dict[str, Any]) -> Iterator[str]:
    for key, verb in STEPS.items():
        for item in plan[key]:
            yield f"{verb} {item['kind']} {'/'.join(filter(None, (item['namespace'], item['name'])))}"
            for change in item.get("changes", ()):
                yield f"    {change['path']}: {change.get('from') or 'none'} -> {change.get('to') or 'none'}"
            if more := item.get("more_changes"):
                yield f"    and {more} more"
