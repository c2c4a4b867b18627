"""`leastwise delete`."""

import click

from controlplane.cli.completion import names_of
from controlplane.cli.finding import RemoteExtension, find, path_of
from controlplane.cli.kinds import KINDS, REGISTERED, KindChoice
from controlplane.cli.options import cluster_option, timeout_option, yes_option
from controlplane.cli.output import confirm, say, table
from controlplane.cli.remote import connect
from controlplane.cli.reports import removal_lines
from controlplane.cli.waiting import DELETED, wait_for


@click.command(epilog=f"KIND is one of {', '.join(REGISTERED)}.")
@click.argument("kind", type=KindChoice(REGISTERED), metavar="KIND")
@click.argument("name", shell_complete=names_of())
@cluster_option
@click.option(
    "--policy",
    type=click.Choice(["keep-data", "remove-all", "orphan"]),
    help="What an uninstall removes. The default is the declared policy.",
)
@click.option("--force", is_flag=True, help="Uninstall although other extensions need it.")
@click.option("--uninstall", is_flag=True, help="Uninstall the extensions of a set too.")
@click.option("--wait", is_flag=True, help="Wait until the extension is gone.")
@timeout_option("10m")
@yes_option
def delete(
    kind: str,
    name: str,
    cluster: str | None,
    policy: str | None,
    force: bool,
    wait: bool,
    timeout: int,
    yes: bool,
    uninstall: bool = False,
) -> None:
    """Uninstall an extension, or remove a registration.

    It first shows what will go. Removing a cluster, namespace or account changes nothing on the cluster.
    """
    if uninstall and kind != "extension-sets":
        raise click.UsageError("--uninstall applies to extension sets only.")
    if kind != "extensions":
        if policy or force:
            raise click.UsageError("--policy and --force apply to extensions only.")
        _unregister(kind, name, cluster, yes, uninstall)
        return
    extension = RemoteExtension.named(name, cluster)
    removal = extension.get("removal/", {"policy": policy})
    heading = f"Uninstalling {extension} with the policy {removal['policy']}."
    confirm("Uninstall it?", [heading, *removal_lines(removal), ""], yes)
    # The policy that was shown, even if the declaration has changed since.
    extension.client.call("DELETE", extension.path, query={"policy": removal["policy"], "force": force or None})
    if wait:
        wait_for(extension, DELETED, timeout)
    say(f"{extension} is {'uninstalled' if wait else 'being uninstalled'}.")


def _unregister(plural: str, name: str, cluster: str | None, yes: bool, uninstall: bool) -> None:
    client, kind = connect(), KINDS[plural]
    row = find(client, kind, name, cluster)
    also = ", and uninstall it from every cluster" if uninstall else ""
    confirm(f"Delete this {kind.singular}{also}?", [] if yes else table([row], kind.columns), yes)
    client.call("DELETE", path_of(kind, row), query={"uninstall": uninstall or None})
    say(f"The {kind.singular} {kind.name_of(row)} is deleted.")
