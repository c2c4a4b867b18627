"""What `get` prints that REST works out on request, and keeps no list of."""

from collections.abc import Callable
from typing import NamedTuple

import click

from controlplane.cli.finding import RemoteExtension, the_cluster
from controlplane.cli.output import Columns, Row, note
from controlplane.cli.remote import connect, segment
from controlplane.cli.terminal import Failure

RISK = {"severity": "severity", "admin": "amounts_to_admin", "risk": "title"}


class Analysis(NamedTuple):
    rows: Callable[[str, str | None], list[Row]]  # given NAME and the cluster
    named: str  # what NAME names
    columns: Columns

    def of(self, kind: str, name: str | None, cluster: str | None) -> list[Row]:
        if not name:
            raise click.UsageError(f"Name the {self.named}: leastwise get {kind} NAME")
        return self.rows(name, cluster)


def _risks(name: str, cluster: str | None) -> list[Row]:
    extension = RemoteExtension.named(name, cluster)
    if not (revision := extension.newest_revision()):
        raise Failure(f"{extension} has no revision yet.")
    by_holder = extension.get(f"revisions/{revision['number']}/risks/")
    return [{"holder": holder} | risk for holder, risks in by_holder.items() for risk in risks]


def _modes(name: str, cluster: str | None) -> list[Row]:
    answer = RemoteExtension.named(name, cluster).get("modes/")
    return [
        {"mode": mode, "declared": mode == answer["install_mode"], "risks": risks}
        for mode, risks in answer["modes"].items()
    ]


def _secret_readers(namespace: str, cluster: str | None) -> list[Row]:
    client = connect()
    path = f"clusters/{segment(the_cluster(client, cluster))}/secret-readers/"
    answer = client.call("GET", path, query={"namespace": namespace})
    for spot in answer.get("blind_spots", ()):
        note(spot)
    return list(answer["readers"])


def _risk_codes(row: Row) -> list[str]:
    return [risk["code"] for risk in row["risks"]]


ANALYSES = {
    "risks": Analysis(_risks, "extension", {"holder": "holder", **RISK}),
    "modes": Analysis(_modes, "extension", {"mode": "mode", "declared": "declared", "risks": _risk_codes}),
    "secret-readers": Analysis(
        _secret_readers,
        "namespace",
        {"kind": "kind", "name": "name", "service-account": "service_account", "reach": "reach", "source": "source"},
    ),
}
