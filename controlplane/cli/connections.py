"""The commands that make Leastwise reach out to a catalog or a sink."""

import click

from controlplane.cli.completion import names_of
from controlplane.cli.output import say
from controlplane.cli.remote import connect, segment


@click.command()
@click.argument("catalog", shell_complete=names_of("catalogs"))
def refresh(catalog: str) -> None:
    """Ask a worker to read a catalog again now."""
    connect().call("POST", f"catalogs/{segment(catalog)}/refresh/")
    say(f"{catalog} will be read again. `leastwise get catalog {catalog}` shows how it went.")


@click.command("test-sink")
@click.argument("sink", shell_complete=names_of("sinks"))
def test_sink(sink: str) -> None:
    """Send a test event to a sink."""
    delivery = connect().call("POST", f"sinks/{segment(sink)}/test/")
    say(f"Delivery {delivery['id']} is queued. `leastwise get deliveries {sink}` shows how it went.")
