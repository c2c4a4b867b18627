"""`leastwise render`."""

from datetime import UTC, datetime
from pathlib import Path

import click

from controlplane.cli.offline import bundle_options, print_objects, render_bundle
from extensions.bundles.certificates import with_certificates


@click.command()
@bundle_options
def render(
    bundle: Path, namespace: str, name: str | None, watch_namespaces: tuple[str, ...], config: Path | None, output: str
) -> None:
    """Print the objects that installing BUNDLE creates.

    BUNDLE is a folder, a tar, tar.gz or zip archive, or an image as HOST/REPOSITORY:TAG.
    The objects come in the order in which they are applied.
    No server or cluster is needed. Webhooks get a fresh certificate, whose key is in the output.
    """
    _, rendered = render_bundle(bundle, namespace, name, watch_namespaces, config)
    print_objects(with_certificates(rendered.objects, datetime.now(UTC)), output)
