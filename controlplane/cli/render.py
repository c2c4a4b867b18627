"""`leastwise render`."""

from pathlib import Path
from typing import Any

import click

from controlplane import offline
from controlplane.cli.offline import bundle_options, print_objects, print_warning, read_bundle, read_config


@click.command()
@bundle_options
def render(bundle: Path, config: Path | None, output: str, **options: Any) -> None:
    """Print the objects that installing BUNDLE creates.

    BUNDLE is a folder, a tar, tar.gz or zip archive, or an image as HOST/REPOSITORY:TAG.
    The objects come in the order in which they are applied.
    No server or cluster is needed. Webhooks get a fresh certificate, whose key is in the output.
    """
    settings = read_config(config) if config else None
    objects = offline.render(bundle, config=settings, on_warning=print_warning, read=read_bundle, **options)
    print_objects(objects, output)
