"""The commands that hold Leastwise back, urge it on, or make it reach out to a catalog or a sink."""

import click
from click.core import ParameterSource

from controlplane.cli import output
from controlplane.cli.completion import names_of
from controlplane.cli.finding import RemoteExtension, the_cluster
from controlplane.cli.kinds import KINDS, KindChoice
from controlplane.cli.options import cluster_option, extension_argument, note_option
from controlplane.cli.output import say
from controlplane.cli.remote import Client, connect, segment
from controlplane.cli.terminal import Failure

all_option = click.option("--all", "everywhere", is_flag=True, help="The freeze that covers every cluster.")


def _ask(route: str, outcome: str, name: str, cluster: str | None, query: str = "") -> None:
    extension = RemoteExtension.named(name, cluster)
    status = extension.post(f"{route}/{query}").get("status", {})
    say(f"{extension} {outcome}.")
    if route != "pause" and (status.get("paused_by") or status.get("reason") == "Frozen"):
        output.note(f"Warning: nothing changes while it is {'paused' if status['paused_by'] else 'frozen'}.")


def _action(route: str, summary: str, outcome: str) -> click.Command:
    @click.command(route, help=summary)
    @extension_argument
    @cluster_option
    def command(name: str, cluster: str | None) -> None:
        _ask(route, outcome, name, cluster)

    return command


pause = _action("pause", "Leave an extension's objects alone.", "is paused")
resume = _action("resume", "End a pause.", "is resumed")
repair = _action("repair", "Repair drift once, even where it is only reported.", "will be repaired")
release = _action("release", "End the pin of a rollback.", "follows its declaration again")


@click.command()
@extension_argument
@cluster_option
@click.option("--render", is_flag=True, help="Render again, so that a chart sees the cluster as it is now.")
@click.option("--retry", is_flag=True, help="Try a failed rollout again, also after a rollback.")
def reconcile(name: str, cluster: str | None, **flags: bool) -> None:
    """Ask a worker to look at an extension now."""
    query = "&".join(f"{flag}=true" for flag, is_set in flags.items() if is_set)
    outcome = "will be tried again" if flags["retry"] else "will be looked at"
    _ask("reconcile", outcome, name, cluster, query and f"?{query}")


@click.command()
@cluster_option
@all_option
@note_option
def freeze(cluster: str | None, everywhere: bool, note: str) -> None:
    """Stop every change on a cluster, or on all of them."""
    client = connect()
    scope = _scope(client, cluster, everywhere)
    client.call("POST", "freezes/", {"cluster": scope, "note": note})
    say(f"{scope or 'Every cluster'} is frozen.")


@click.command()
@cluster_option
@all_option
def unfreeze(cluster: str | None, everywhere: bool) -> None:
    """Lift a freeze."""
    client = connect()
    scope = _scope(client, cluster, everywhere)
    freezes = {row["cluster"]: row["id"] for row in client.rows("freezes/")}
    remaining = " The freeze on every cluster remains, and --all lifts it." if scope and None in freezes else ""
    if scope not in freezes:
        raise Failure(f"There is no freeze on {scope or 'every cluster at once'}.{remaining}")
    client.call("DELETE", f"freezes/{freezes[scope]}/")
    say(f"The freeze on {scope or 'every cluster'} is lifted.{remaining}")


def _scope(client: Client, cluster: str | None, everywhere: bool) -> str | None:
    """None stands for every cluster, which is never assumed."""
    if everywhere and click.get_current_context().get_parameter_source("cluster") == ParameterSource.COMMANDLINE:
        raise click.UsageError("Give either --cluster or --all.")
    return None if everywhere else the_cluster(client, cluster)


@click.command()
@click.argument("first", metavar="[KIND]", shell_complete=names_of("catalogs"))
@click.argument("name", required=False, metavar="NAME")
@click.pass_context
def refresh(ctx: click.Context, first: str, name: str | None) -> None:
    """Ask a worker to read a catalog or a chart repository again now.

    KIND is catalog, which is the default, or chart-repository.
    """
    kind = KINDS[KindChoice(["catalogs", "chart-repositories"]).convert(first, None, ctx) if name else "catalogs"]
    name = name or first
    connect().call("POST", f"{kind.plural}/{segment(name)}/refresh/")
    say(f"{name} will be read again. `leastwise get {kind.singular} {name}` shows how it went.")


@click.command("test-sink")
@click.argument("sink", shell_complete=names_of("sinks"))
def test_sink(sink: str) -> None:
    """Send a test event to a sink."""
    delivery = connect().call("POST", f"sinks/{segment(sink)}/test/")
    say(f"Delivery {delivery['id']} is queued. `leastwise get deliveries {sink}` shows how it went.")
