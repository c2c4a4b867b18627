"""`leastwise from-olm`."""

import json
import textwrap
from collections.abc import Iterator
from pathlib import Path

import click

from controlplane.cli.terminal import output_option
from extensions.bundles.olm_migration import MigrationStep, Subscribed, hand_over, olm_objects, subscribed, way_back
from extensions.errors import InputError, printable
from extensions.manifests.objects import Manifest, ObjectKey, check_label
from extensions.manifests.yaml import read_documents, write_documents


@click.command("from-olm")
@click.argument("files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path, readable=False))
@click.option("--olm-namespace", default="olm", show_default=True, metavar="NS", help="Where OLM itself runs.")
@output_option("text", "json")
def from_olm(files: tuple[Path, ...], olm_namespace: str, output: str) -> None:
    """Print the steps that move OLMv0 Subscriptions to Leastwise.

    FILE holds what `kubectl get subscription,operatorgroup,csv -o yaml` prints. No server or cluster is needed,
    and nothing is changed.
    """
    check_label(olm_namespace, "OLM's namespace")
    operators = subscribed(item for path in files for item in _read(path))
    if output == "text":
        click.echo("\n".join(line for operator in operators for line in _guide(operator, olm_namespace)))
        return
    guides = [
        {
            "declaration": operator.declaration(),
            "warnings": operator.warnings(),
            "hand_over": [step._asdict() for step in hand_over(operator, olm_namespace)],
            "way_back": [step._asdict() for step in way_back(operator, olm_namespace)],
        }
        for operator in operators
    ]
    click.echo(json.dumps(guides, indent=2))


def _read(path: Path) -> list[Manifest]:
    try:
        return olm_objects(read_documents(path.read_bytes(), str(path)), str(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def _guide(operator: Subscribed, olm_namespace: str) -> Iterator[str]:
    yield f"{ObjectKey.of(operator.subscription)} becomes this extension:\n"
    yield textwrap.indent(write_documents([operator.declaration()]).removeprefix("---\n"), "    ")
    yield from (f"Warning: {printable(warning)}\n" for warning in operator.warnings())
    yield from numbered("The hand-over", hand_over(operator, olm_namespace))
    yield from numbered("The way back", way_back(operator, olm_namespace))


def numbered(title: str, steps: list[MigrationStep]) -> Iterator[str]:
    yield f"{title}:\n"
    for number, step in enumerate(steps, 1):
        yield textwrap.fill(f"{number}. {step.text}", 100, subsequent_indent="   ", break_on_hyphens=False)
        yield from (f"     {printable(command)}" for command in step.commands)
        yield ""
