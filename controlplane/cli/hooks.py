"""The commands that get an extension past a hook that has failed, or that does not finish."""

import click

from controlplane.cli.finding import RemoteExtension
from controlplane.cli.options import cluster_option, extension_argument
from controlplane.cli.output import Row, object_name, say
from controlplane.cli.terminal import Failure
from extensions.errors import one_line

hook_option = click.option("--hook", "chosen", type=int, metavar="ID", help="Needed only where several hold it up.")


@click.command("retry-hook")
@extension_argument
@cluster_option
@hook_option
def retry_hook(name: str, cluster: str | None, chosen: int | None) -> None:
    """Run the hook that holds an extension up again."""
    extension = RemoteExtension.named(name, cluster)
    hook = _holding_up(extension, chosen)
    extension.post(f"hooks/{hook['id']}/retry/")
    say(f"{extension}: the {_title(hook)} will run again.")


@click.command("skip-hook")
@extension_argument
@cluster_option
@hook_option
@click.option("--note", required=True, help="Why it is safe to go ahead.")
def skip_hook(name: str, cluster: str | None, chosen: int | None, note: str) -> None:
    """Go on without the hook that holds an extension up."""
    extension = RemoteExtension.named(name, cluster)
    hook = _holding_up(extension, chosen)
    extension.post(f"hooks/{hook['id']}/skip/", {"note": note})
    say(f"{extension}: the {_title(hook)} is skipped.")


def _holding_up(extension: RemoteExtension, chosen: int | None) -> Row:
    hooks = [hook for hook in extension.rows("hooks/") if hook["holds_up"] and chosen in (None, hook["id"])]
    if not hooks:
        which = "a hook" if chosen is None else f"the hook {chosen}"
        raise Failure(f"{extension} does not wait for {which}. `leastwise get hooks {extension.name}` lists them.")
    if hooks[1:]:
        choices = ", ".join(f"--hook {hook['id']} for the {_title(hook)}" for hook in hooks)
        raise click.UsageError(one_line(f"Several hooks hold {extension} up. Choose one: {choices}."))
    return hooks[0]


def _title(hook: Row) -> str:
    return f"{hook['event']} hook {object_name(hook)}"
