"""`leastwise diff`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from controlplane.cli.declarations import Result, changed_fields, declaration_options, hold_of, report, send, title
from controlplane.cli.terminal import FINDING

SIGNS = {"created": "+", "updated": "~"}
STEPS = {"added": "add", "changed": "change", "recreated": "recreate", "pruned": "prune", "kept": "keep"}


@click.command()
@declaration_options
def diff(paths: tuple[Path, ...], cluster: str | None, output: str) -> None:
    """Show what `apply` would change, with each extension's plan.

    Exits with 0 if nothing would change, and with 3 if something would, or if a pin, a rejection, a pause or a
    freeze keeps a stored declaration from taking effect.
    """
    answer = send(paths, cluster, dry_run=True, plans=True)
    differing = [result for result in answer["results"] if result["outcome"] in SIGNS or result.get("held_back")]
    report(answer, output, _lines(differing))
    if differing:
        raise click.exceptions.Exit(FINDING)


def _lines(results: list[Result]) -> Iterator[str]:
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
