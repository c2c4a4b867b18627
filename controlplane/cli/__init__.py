"""The `leastwise` command."""

from importlib import import_module
from typing import Any

import click

from extensions.errors import InputError

COMMANDS = ("up", "render", "grant", "review", "resolve", "from-olm")


class LazyGroup(click.Group):
    """Imports only the command that runs, so that the offline ones start quickly and never load Django."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            raise click.ClickException(str(error)) from error


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="leastwise", prog_name="leastwise")
def main() -> None:
    """Install and run Kubernetes operators without holding cluster-admin."""
