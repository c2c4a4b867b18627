"""Finds things by name, so that --cluster is needed only where a name is ambiguous."""

import difflib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import click

from controlplane.cli.kinds import KINDS, ResourceKind
from controlplane.cli.output import Row
from controlplane.cli.remote import Client, Query, connect, segment
from controlplane.cli.terminal import Refused
from extensions.errors import one_line


def cluster_names(client: Client, cluster: str | None) -> list[str]:
    return [cluster] if cluster else [row["name"] for row in client.rows("clusters/")]


def the_cluster(client: Client, cluster: str | None) -> str:
    names = cluster_names(client, cluster)
    if not names:
        raise Refused(404, "not_found", "There is no cluster that you may see.")
    if len(names) > 1:
        raise click.UsageError(one_line(f"Choose a cluster with --cluster: {', '.join(names)}."))
    return names[0]


def rows_of(client: Client, kind: ResourceKind, cluster: str | None, query: Query | None = None) -> Iterator[Row]:
    """The rows of a kind that has no owner, on one cluster or on all."""
    if not kind.per_cluster or (not cluster and "cluster" in kind.filters):
        narrowed = {"cluster": cluster} if "cluster" in kind.filters else {}
        yield from client.rows(f"{kind.plural}/", {**(query or {}), **narrowed})
        return
    for name in cluster_names(client, cluster):
        yield from client.rows(f"clusters/{segment(name)}/{kind.plural}/", query)


def path_of(kind: ResourceKind, row: Row) -> str:
    prefix = f"clusters/{segment(row['cluster'])}/" if kind.per_cluster else ""
    return f"{prefix}{kind.plural}/" + "".join(f"{segment(part)}/" for part in kind.name_of(row).split("/"))


def find(client: Client, kind: ResourceKind, name: str, cluster: str | None) -> Row:
    """The one row with this name. An account's namespace may be left out where that is unambiguous."""
    rows = list(rows_of(client, kind, cluster))
    matches = [row for row in rows if name in (kind.name_of(row), str(row[kind.key[-1]]))]
    if not matches:
        nearest = difflib.get_close_matches(name, [kind.name_of(row) for row in rows], n=1)
        place = f" on {cluster}" if cluster and kind.per_cluster else ""
        hint = f" Did you mean {nearest[0]}?" if nearest else ""
        raise Refused(404, "not_found", f"There is no {kind.singular} {name}{place} that you may see.{hint}")
    if len(matches) > 1:
        choices = ", ".join(f"{kind.name_of(row)} --cluster {row['cluster']}" for row in matches)
        raise click.UsageError(one_line(f"Several {kind.plural} are called {name}. Choose one: {choices}."))
    return matches[0]


@dataclass(frozen=True)
class RemoteExtension:
    """An extension's routes. Each `part` is relative to its own."""

    client: Client
    cluster: str
    name: str

    @classmethod
    def named(cls, name: str, cluster: str | None) -> "RemoteExtension":
        client = connect()
        return cls(client, find(client, KINDS["extensions"], name, cluster)["cluster"], name)

    def __str__(self) -> str:
        return f"{self.cluster}/{self.name}"

    @property
    def path(self) -> str:
        return f"clusters/{segment(self.cluster)}/extensions/{segment(self.name)}/"

    def get(self, part: str = "", query: Query | None = None) -> Any:
        return self.client.call("GET", self.path + part, query=query)

    def post(self, part: str, body: Any = None) -> Any:
        return self.client.call("POST", self.path + part, body)

    def rows(self, part: str) -> Iterator[Row]:
        return self.client.rows(self.path + part)

    def newest_revision(self) -> Row | None:
        revisions: list[Row] = self.get("revisions/", {"limit": 1})["results"]
        return revisions[0] if revisions else None

    def pending_revision(self) -> Row | None:
        return next((row for row in self.rows("revisions/") if row["decision"] == "pending"), None)
