"""`leastwise describe`."""

from collections.abc import Callable
from itertools import islice

import click

from controlplane.cli.completion import names_of
from controlplane.cli.events import COLUMNS as EVENT_COLUMNS
from controlplane.cli.finding import RemoteExtension, find, path_of
from controlplane.cli.kinds import KINDS, REGISTERED, KindChoice
from controlplane.cli.options import cluster_option
from controlplane.cli.output import Row, facts, object_name, print_data, say, section, table
from controlplane.cli.remote import connect, segment
from controlplane.cli.reports import drift_lines, finding_lines, permission_lines
from controlplane.cli.terminal import USAGE, Failure, output_option
from extensions.bundles.helm import HELM
from extensions.rbac.grant import field_manager

RECENT = 10


@click.command()
@click.argument("first", metavar="[KIND]", shell_complete=names_of("extensions"))
@click.argument("name", required=False, metavar="NAME")
@cluster_option
@output_option("text", "json", "yaml")
@click.pass_context
def describe(ctx: click.Context, first: str, name: str | None, cluster: str | None, output: str) -> None:
    """Show where an extension stands, and what is next.

    With a KIND, such as catalog, package or cluster, show all that is known of one of those.
    """
    kind = KindChoice([*REGISTERED, "packages"]).convert(first, None, ctx) if name else "extensions"
    lines: Callable[[Row], list[str]]
    if kind == "extensions":
        report, lines = _extension_report(RemoteExtension.named(name or first, cluster)), _extension_lines
    else:
        report, lines = _row(kind, name or first, cluster), _row_lines
    if output == "text":
        say("\n".join(lines(report)))
    else:
        print_data(report, output)


def _extension_report(extension: RemoteExtension) -> Row:
    events = extension.client.rows("events/", {"cluster": extension.cluster, "extension": extension.name})
    revisions = list(islice(extension.rows("revisions/"), RECENT))
    is_chart = any(revision.get("format") == HELM for revision in revisions)  # an older server does not say
    return {
        "extension": extension.get(),
        "revisions": revisions,
        "hooks": _recent_hooks(extension) if is_chart else [],
        "objects": list(extension.rows("objects/")),
        "drift": list(islice(extension.rows("drift/"), RECENT)),
        "events": list(islice(events, RECENT))[::-1],
    }


def _recent_hooks(extension: RemoteExtension) -> list[Row]:
    """The newest, and however old, those that it waits for."""
    return [hook for index, hook in enumerate(extension.rows("hooks/")) if index < RECENT or hook["holds_up"]][::-1]


def _extension_lines(report: Row) -> list[str]:
    extension, revisions = report["extension"], report["revisions"]
    status = extension["status"]
    is_current = status["observed_generation"] == extension["generation"]
    lines = facts(
        {
            "Name": extension["name"],
            "Cluster": extension["cluster"],
            "Namespace": extension["namespace"],
            "Service account": extension["service_account"],
            "Source": extension["source"],
            "Release name": extension.get("release_name"),
            **{field.replace("_", " ").capitalize(): keys for field, keys in status.get("secret_keys", {}).items()},
            "Depends on": extension.get("depends_on"),
            "Installed": status["installed_version"],
            "Pinned to revision": status["pinned_revision"],
            "Paused by": status["paused_by"],
            "State": f"{status['state']} ({status['reason']}){'' if is_current else ', before its latest change'}",
            "Lock": _lock(status.get("lock")),
            "Trimmed": [entry["account"] for entry in extension.get("trim", ())],
            "Message": status["message"],
            "Failure": None if status["reason"] == "RolledBack" else status.get("failure"),
            "Next step": status["next_step"],
            "Command": _next_command(extension),
        }
    )
    lines += section("Resolution", (status["resolution"] or {}).get("explanation", ()))
    for revision in revisions:
        if revision["decision"] == "pending":
            reasons = [*revision["waits_because"], *permission_lines(revision)]
            lines += section(f"Revision {revision['number']} waits for approval", reasons)
    if revisions:
        lines += section("Findings", finding_lines(revisions[0]["findings"], revisions[0]["waivers"]))
        lines += section("Warnings", revisions[0]["warnings"])
        lines += section("Lookups", map(_lookup, revisions[0].get("lookups", ())))
    return [
        *lines,
        *section("Hooks", table(report["hooks"], KINDS["hooks"].columns)),
        *section("Objects", table(report["objects"], KINDS["objects"].columns)),
        *section("Drift", drift_lines(report["drift"])),
        *section("Revisions", table(revisions, KINDS["revisions"].columns)),
        *section("Events", table(report["events"], EVENT_COLUMNS)),
    ]


def _lock(lock: Row | None) -> str | None:
    return f"{lock['state']}. {lock['message']}" if lock and lock["message"] else None


def _lookup(row: Row) -> str:
    return object_name(row) if row["name"] else f"every {row['kind']} in {row['namespace'] or 'the cluster'}"


def _next_command(extension: Row) -> str | None:
    status, target = extension["status"], f"{extension['name']} --cluster {extension['cluster']}"
    apply = f"kubectl apply --server-side --force-conflicts --field-manager={field_manager(extension['name'])} -f -"
    has_a_lock = _lock(status.get("lock"))
    commands = {
        "NeedsPermissions": f"leastwise get grant {target} {'-o sh | sh' if has_a_lock else f'| {apply}'}",
        "NeedsApproval": f"leastwise approve {target}",
        "OwnershipConflict": f"leastwise adopt {target}",
        "HookFailed": f"leastwise retry-hook {target}",
        "Drifted": f"leastwise repair {target}",
        "Pinned": f"leastwise release {target}",
        "RolledBack": f"leastwise reconcile {target} --retry",
        "Paused": f"leastwise resume {target}",
    }
    return commands.get(status["state"] if status["state"].startswith("Needs") else status["reason"])


def _row(plural: str, name: str, cluster: str | None) -> Row:
    client, kind = connect(), KINDS[plural]
    if plural != "packages":
        path = path_of(kind, find(client, kind, name, cluster))
    else:
        catalog, _, name = name.rpartition("/")
        catalogs = [row["catalog"] for row in client.rows("packages/", {"name": name, "catalog": catalog or None})]
        if not catalogs:
            raise Failure(f"No catalog has the package {name}. Try `leastwise get packages --search WORDS`.")
        if len(catalogs) > 1:
            raise Failure(f"Choose one: {', '.join(f'{each}/{name}' for each in catalogs)}.", USAGE)
        path = f"catalogs/{segment(catalogs[0])}/packages/{segment(name)}/"
    row: Row = client.call("GET", path)
    return row


def _row_lines(row: Row) -> list[str]:
    """Plain values come first. Long texts and lists of records each get a section."""
    values = {key.replace("_", " ").capitalize(): value for key, value in (row | row.get("status", {})).items()}
    values.pop("Status", None)
    sections = []
    for label, value in list(values.items()):
        if isinstance(value, str) and "\n" in value:
            sections += section(label, values.pop(label).splitlines())
        elif value and isinstance(value, list) and isinstance(value[0], dict):
            columns = {key: key for key, item in value[0].items() if not isinstance(item, list | dict)}
            sections += section(label, table(values.pop(label), columns))
    return [*facts(values), *sections]
