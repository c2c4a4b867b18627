"""`leastwise resolve`."""

import difflib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from controlplane.cli.images import is_image, pull
from controlplane.cli.terminal import output_option
from extensions.catalogs import resolution
from extensions.catalogs.model import Package, Problem
from extensions.catalogs.reading import read_catalog
from extensions.errors import InputError, printable


@click.command()
@click.argument("catalog", type=click.Path(path_type=Path, readable=False))
@click.argument("package")
@click.option("--channel", "channels", multiple=True, metavar="NAME", help="The default is the package's own.")
@click.option("--version", default="", metavar="RANGE", help="Such as 1.2.3, 1.2.x, ^1.2 or '>=1.2, <2'.")
@click.option("--installed", metavar="VERSION", help="Find the upgrade path from this version.")
@click.option("--self-certified", is_flag=True, help="Ignore the upgrade graph, which also allows a downgrade.")
@output_option("text", "json")
def resolve(
    catalog: Path,
    package: str,
    channels: tuple[str, ...],
    version: str,
    installed: str | None,
    self_certified: bool,
    output: str,
) -> None:
    """Print the version of PACKAGE that would be installed, and why.

    CATALOG is a folder, a file, an archive, or an image as HOST/REPOSITORY:TAG. No server or cluster is needed.
    """
    try:
        answer = resolution.resolve(
            _find(catalog, package),
            channels=channels,
            version=version,
            installed=None if installed is None else resolution.Installed(installed),
            self_certified=self_certified,
        )
    except InputError as error:
        raise InputError(*map(printable, error.problems)) from error
    bundle, why = answer.bundle, [printable(line) for line in answer.explanation]
    if output == "text":
        click.echo("\n  ".join([printable(bundle.name), *why]).encode())
        return
    path = [hop.version for hop in answer.path]
    click.echo(json.dumps({"name": bundle.name, "version": bundle.version, "path": path}, indent=2))
    click.echo("\n".join(why), err=True)


def _find(catalog: Path, name: str) -> Package:
    others = []
    with _on_disk(catalog) as path:
        for found in read_catalog(path):
            if isinstance(found, Package):
                if found.name == name:
                    return found
                others.append(found.name)
            elif isinstance(found, Problem):
                if found.package and found.package == name:
                    raise InputError(str(found))
                click.echo(f"Warning: {printable(str(found))}", err=True)
    guess = "".join(f" Did you mean {close}?" for close in difflib.get_close_matches(name, others, n=1))
    raise InputError(f"{catalog}: has no package {name!r}.{guess}")


@contextmanager
def _on_disk(catalog: Path) -> Iterator[Path]:
    if not is_image(catalog):
        yield catalog
        return
    from extensions.ingest.images import pull_catalog  # slow to import

    with TemporaryDirectory(prefix="leastwise-catalog-") as folder:
        pull(catalog, lambda reference, access: pull_catalog(reference, access, Path(folder)))
        yield Path(folder)
