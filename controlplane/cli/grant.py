"""`leastwise grant`."""

from pathlib import Path
from typing import Any

import click

from controlplane import offline
from controlplane.cli.offline import bundle_options, print_objects, print_warning, read_bundle, read_config


@click.command()
@bundle_options
@click.option("--service-account", required=True, metavar="NAME", help="The installer, as NAME or NAMESPACE/NAME.")
@click.option("--control-plane", default="", metavar="USER", help="Let this user impersonate the installer.")
@click.option(
    "--previous",
    type=click.Path(path_type=Path, readable=False),
    metavar="BUNDLE",
    help="The installed bundle, which the grant must cover too during an upgrade.",
)
@click.option(
    "--drift",
    type=click.Choice(offline.DRIFT_MODES),
    default="watch",
    show_default=True,
    help="How drift is detected. Only watching needs rights of its own.",
)
@click.option(
    "--uninstall",
    type=click.Choice(offline.UNINSTALL_POLICIES),
    default="keep-data",
    show_default=True,
    help="The uninstall policy. Only remove-all needs rights of its own.",
)
@click.option("--rbac-only", is_flag=True, help="Leave out the namespaces and the account, for Git or for revoking.")
def grant(bundle: Path, config: Path | None, output: str, **options: Any) -> None:
    """Print the exact RBAC that an installer needs for BUNDLE.

    A cluster administrator applies it with `kubectl apply --server-side --field-manager=leastwise-grant-NAME`.
    No server or cluster is needed.
    """
    settings = read_config(config) if config else None
    objects = offline.grant(bundle, config=settings, on_warning=print_warning, read=read_bundle, **options)
    print_objects(objects, output)
