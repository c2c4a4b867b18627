"""`leastwise label`."""

import click

from controlplane.cli.completion import names_of
from controlplane.cli.kinds import label_words
from controlplane.cli.output import say
from controlplane.cli.remote import connect, segment
from extensions.fleets.labels import parse_labels


@click.command()
@click.argument("cluster", shell_complete=names_of("clusters"))
@click.argument("changes", nargs=-1, required=True, metavar="KEY=VALUE|KEY-...")
def label(cluster: str, changes: tuple[str, ...]) -> None:
    """Set or remove a cluster's labels.

    KEY=VALUE sets one, in place of any value that it has, and KEY- removes one. The others stay.

    \b
    leastwise label prod tier=main region=east
    leastwise label prod region-
    """
    removals = [word for word in changes if word.endswith("-") and "=" not in word]
    labels = parse_labels(word for word in changes if word not in removals)
    removed = dict.fromkeys(word.removesuffix("-") for word in removals)
    if both := sorted(labels.keys() & removed):
        raise click.UsageError(f"The label {both[0]} cannot be both set and removed.")
    changed = connect().call("PATCH", f"clusters/{segment(cluster)}/", {"labels": labels | removed})
    words = label_words(changed)
    say(f"{cluster} has the labels {', '.join(words)}." if words else f"{cluster} has no labels.")
