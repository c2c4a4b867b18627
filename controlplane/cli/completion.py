"""`leastwise completion`, and the names that it offers."""

import re
from collections.abc import Callable

import click
from click.shell_completion import get_completion_class

from controlplane.cli.finding import rows_of
from controlplane.cli.kinds import KINDS
from controlplane.cli.logins import current_login
from controlplane.cli.remote import Client

PATIENCE_SECONDS = 2
SHELL_WORD = re.compile(r"[\w.:/@+-]+", re.ASCII)  # bash pastes a suggestion into the command line unquoted


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script that completes commands and names.

    \b
    bash:  eval "$(leastwise completion bash)"
    zsh:   eval "$(leastwise completion zsh)"
    fish:  leastwise completion fish | source
    """
    if script := get_completion_class(shell):
        click.echo(script(ctx.find_root().command, {}, "leastwise", "_LEASTWISE_COMPLETE").source())


def names_of(plural: str = "") -> Callable[[click.Context, click.Parameter, str], list[str]]:
    """Completes the names of a kind, which by default is the command's KIND argument."""

    def complete(ctx: click.Context, param: click.Parameter, begun: str) -> list[str]:
        kind = KINDS.get(plural or str(ctx.params.get("kind")), KINDS["extensions"]).named
        if kind.only_listed:
            return []
        try:
            rows = rows_of(Client(current_login(), PATIENCE_SECONDS), kind, ctx.params.get("cluster"))
            names = {kind.name_of(row) for row in rows}
        except click.ClickException:
            return []  # a message would land in the middle of what the user is typing
        return sorted(name for name in names if name.startswith(begun) and SHELL_WORD.fullmatch(name))

    return complete
