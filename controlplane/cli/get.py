"""`leastwise get`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click

from controlplane.cli.analyses import ANALYSES
from controlplane.cli.completion import names_of
from controlplane.cli.finding import RemoteExtension, find, path_of, rows_of, the_cluster
from controlplane.cli.kinds import KINDS, KindChoice, ResourceKind
from controlplane.cli.locks import explain_locks, print_command
from controlplane.cli.options import cluster_option, selector_option, since_option, timeout_option
from controlplane.cli.output import Row, note, print_data, print_documents, print_rows, say
from controlplane.cli.remote import Client, connect, segment
from controlplane.cli.terminal import output_option
from controlplane.cli.waiting import pending_grants, planned_status
from extensions.rbac.folder import write_grants

# What kubectl reads, with the options that each takes.
DOCUMENTS = {"grant": ("rbac_only", "missing_only", "partial", "output_dir"), "manifests": (), "cluster-identity": ()}
# Every KIND, with the options that it takes.
OPTIONS = {name: kind.filters for name, kind in KINDS.items()} | dict.fromkeys(ANALYSES, ()) | DOCUMENTS
OPTIONS["audit-policy"] = ("all_namespaces",)


@click.command(epilog=f"KIND is one of {', '.join(OPTIONS)}.")
@click.argument("kind", type=KindChoice(list(OPTIONS)), metavar="KIND")
@click.argument("name", required=False, shell_complete=names_of())
@cluster_option
@output_option("text", "json", "yaml", "name", "sh")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="At most this many rows.")
@selector_option
@click.option("-n", "--namespace", help="Extensions in this namespace.")
@click.option("--package", help="Extensions or approvals of this package.")
@click.option("--state", help="Extensions in this state.")
@click.option("--catalog", shell_complete=names_of("catalogs"), help="Packages of this catalog.")
@click.option("--repository", shell_complete=names_of("chart-repositories"), help="Charts of this repository.")
@click.option("--search", metavar="WORDS", help="Packages, charts or images that match every word.")
@click.option("--image", metavar="REPOSITORY[:TAG]", help="Images of this repository.")
@click.option("--digest", metavar="sha256:…", help="Images with this digest.")
@click.option("--due", is_flag=True, help="Reviews that were never made, are stale or are overdue.")
@since_option
@click.option("--rbac-only", is_flag=True, help="A grant without the namespaces and the account.")
@click.option("--missing-only", is_flag=True, help="A grant of only what the newest audit found missing.")
@click.option("--partial", is_flag=True, help="A cluster's grants without the extensions that are not planned.")
@click.option("--all-namespaces", is_flag=True, help="An audit policy that needs no change for a new namespace.")
@click.option(
    "--output-dir",
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR",
    help="Write the grant into a kustomization that the grants of other extensions can share.",
)
@timeout_option("60s")
def get(
    kind: str, name: str | None, cluster: str | None, output: str, limit: int | None, timeout: int, **options: Any
) -> None:
    """List things, or print a grant for kubectl.

    For revisions, objects, hooks, drift, observations, images, audits, risks, modes, grant and manifests, NAME is
    an extension. For surveys and sign-offs it is a service account, for deliveries a sink, for members an extension
    set, for records a Git folder, and for secret-readers a namespace.

    A grant with no NAME is every grant that the cluster waits for, once all of its extensions have been
    planned.

    \b
    leastwise get extensions --state NeedsApproval
    leastwise get revisions greeter -o yaml
    leastwise get grant greeter | kubectl apply --server-side --force-conflicts \\
        --field-manager=leastwise-grant-greeter -f -
    leastwise get grant greeter -o sh | sh
    """
    query = {option: value for option, value in options.items() if value}
    if strays := sorted(set(query) - set(OPTIONS[kind])):
        raise click.UsageError(f"--{strays[0].replace('_', '-')} does not apply to {kind}.")
    if output == "name" and (kind not in KINDS or KINDS[kind].only_listed or KINDS[kind].named is not KINDS[kind]):
        raise click.UsageError(f"-o name does not apply to {kind}.")
    if output == "sh" and (kind != "grant" or query.keys() - {"partial"}):
        raise click.UsageError("-o sh applies only to a whole grant.")
    if folder := query.pop("output_dir", None):
        if "missing_only" in query:
            raise click.UsageError("--output-dir replaces a whole grant, so it does not go with --missing-only.")
        grant = _manifests(kind, name, cluster, query, timeout)["items"]
        explain_locks(grant, cluster)
        say("\n".join(map(str, write_grants(grant, folder))))
    elif kind == "grant":
        _print_grant(_manifests(kind, name, cluster, query, timeout), name, cluster, output)
    elif kind == "audit-policy":
        client = connect()
        path = f"clusters/{segment(the_cluster(client, name or cluster))}/audit-policy/"
        print_data(client.call("GET", path, query=query), output)
    elif kind in DOCUMENTS:
        _print_manifests(_manifests(kind, name, cluster, query, timeout), output)
    elif kind in ANALYSES:
        rows = ANALYSES[kind].of(kind, name, cluster)[:limit]
        print_rows(rows, ANALYSES[kind].columns, output, if_none=f"No {kind} found.")
    else:
        _print_rows(KINDS[kind], name, cluster, query, limit, output)


def _print_rows(
    kind: ResourceKind, name: str | None, cluster: str | None, query: Row, limit: int | None, output: str
) -> None:
    if name and kind.only_listed:
        raise click.UsageError(f"{kind.plural} takes no NAME.")
    client = connect()
    is_single = bool(name) and not kind.owner and not kind.name_filter
    if name and is_single:
        rows = [client.call("GET", path_of(kind, find(client, kind, name, cluster)))]
    else:
        rows = list(islice(_listed(client, kind, name, cluster, query), limit))
    if is_single and output in ("json", "yaml"):
        print_data(rows[0], output)
    elif rows and output == "name":
        say("\n".join(map(kind.name_of, rows)))
    else:
        print_rows(rows, kind.columns, output, if_none=f"No {kind.plural} found.")


def _listed(client: Client, kind: ResourceKind, name: str | None, cluster: str | None, query: Row) -> Iterator[Row]:
    if not kind.owner:
        return rows_of(client, kind, cluster, query | ({kind.name_filter: name} if name else {}))
    if not name:
        raise click.UsageError(f"Name the {kind.named.singular}: leastwise get {kind.plural} NAME")
    return client.rows(f"{path_of(kind.named, find(client, kind.named, name, cluster))}{kind.plural}/")


def _manifests(kind: str, name: str | None, cluster: str | None, query: Row, timeout: int) -> Any:
    if kind == "cluster-identity":
        return connect().call("GET", "cluster-identity/")
    if name and "partial" in query:
        raise click.UsageError("--partial goes with no NAME.")
    if name:
        extension = RemoteExtension.named(name, cluster)
        if planned_status(extension, timeout)["state"] == "NeedsApproval":
            note(f"Warning: this leaves out the revision of {extension} that waits for approval.")
        return extension.get(f"{kind}/", query)
    if kind != "grant" or query.keys() - {"partial"}:
        raise click.UsageError(f"Name the extension: leastwise get {kind} NAME")
    client = connect()
    return pending_grants(client, the_cluster(client, cluster), timeout, partial="partial" in query)


def _print_grant(grant: Row, name: str | None, cluster: str | None, output: str) -> None:
    locks = explain_locks(grant["items"], cluster)
    if output == "sh" and grant["items"]:
        print_command(grant["items"], locks, name)
        return
    if locks:
        note("A lock must be in force before the rest is applied. The command that -o sh prints sees to that.")
    _print_manifests(grant, output)


def _print_manifests(manifests: Row, output: str) -> None:
    if not manifests["items"]:
        note("There is nothing to apply.")
    if output == "json":
        print_data(manifests, output)
    else:
        print_documents(manifests["items"])
