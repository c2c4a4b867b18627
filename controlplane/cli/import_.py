"""`leastwise import`."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path

import click

from controlplane.cli.from_olm import numbered
from controlplane.cli.helm import secrets
from controlplane.cli.helm.comparison import departures, refusals
from controlplane.cli.helm.declaration import Import
from controlplane.cli.helm.releases import Helm, Release, Values
from controlplane.cli.output import note, print_documents
from extensions.bundles.files import Files, read_path
from extensions.bundles.helm.chart import is_chart, read_metadata
from extensions.bundles.olm_migration import MigrationStep
from extensions.errors import InputError
from extensions.manifests.contents import MASK
from extensions.manifests.live.managed_by import forgetting, managing_tool
from extensions.manifests.objects import ObjectKey, check_label, check_subdomain
from extensions.manifests.values import dotted_paths
from extensions.manifests.yaml import write_documents
from extensions.rbac.grant import field_manager
from extensions.registry.urls import check_repository_url

MOST_OBJECTS = 10


@click.group("import")
def import_() -> None:
    """Write the declaration of what another tool has installed."""


def _repository(ctx: click.Context, param: click.Parameter, url: str | None) -> str | None:
    if url is None:
        return None
    try:
        check_repository_url(url)
    except InputError as error:
        raise click.BadParameter(str(error)) from None
    return url.rstrip("/")


@import_.command("helm")
@click.argument("release_name", metavar="RELEASE")
@click.option("-n", "--namespace", metavar="NS", help="The release's. The default is that of the kubeconfig's context.")
@click.option("--kubeconfig", metavar="FILE", help="The default is Helm's own.")
@click.option("--context", "--kube-context", metavar="NAME", help="The kubeconfig's context.")
@click.option(
    "--repository", callback=_repository, metavar="URL", help="The chart's: https:// or oci://, without its name."
)
@click.option("--chart", type=click.Path(path_type=Path, readable=False), help="The chart's folder or archive.")
@click.option("--name", metavar="NAME", help="The extension's. The default is the release's.")
@click.option("--service-account", metavar="NAME", help="The installer. The default is NAME-installer.")
@click.option("--to", "folder", type=click.Path(path_type=Path), metavar="DIR", help="Write all into this folder.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
def import_helm(
    release_name: str,
    namespace: str | None,
    kubeconfig: str | None,
    context: str | None,
    repository: str | None,
    chart: Path | None,
    name: str | None,
    service_account: str | None,
    folder: Path | None,
    force: bool,
) -> None:
    """Write the declaration of a Helm release, for `leastwise apply`.

    Helm reads the release with your own kubeconfig. No server is needed, and the cluster is not changed. Likely
    secrets go into a file that only you can read. With neither --repository nor --chart, the chart is rebuilt from
    the release's record, unless it has subcharts.

    \b
    leastwise import helm keda -n keda --repository https://charts.example.com > keda.yaml
    """
    if repository and chart:
        raise click.UsageError("Give either --repository or --chart.")
    name = name or release_name.replace(".", "-")
    check_label(name, "The extension's name")
    check_subdomain(account := service_account or f"{name}-installer", "The service account")

    helm = Helm(kubeconfig, context)
    release = helm.release(release_name, namespace)
    values, secret_values = secrets.split(release)
    origin = _origin(release, repository, chart, secret_values)
    imported = Import(release, name, account, folder)
    documents = imported.documents(chart or origin, values, secret_values)
    if folder:
        imported.files[imported.path_of(".yaml")] = write_documents(documents).encode()
    imported.write(force=force)
    if not folder:
        print_documents(documents)

    for path in imported.files:
        note(f"Wrote {path}.")
    if secret_values:
        note(f"Keep these likely secrets out of Git: {', '.join(dotted_paths(secret_values))}.")
    if not (repository or chart):
        note("The chart is rebuilt from the release's record. For later versions, declare its repository.")
    for warning in _warnings(helm, release, origin, secret_values):
        note(f"Warning: {warning}")
    if not isinstance(origin, str) and (problems := refusals(release, name, origin, values, secret_values)):
        note("\n  ".join(["Warning: Leastwise refuses this declaration when it renders it offline:", *problems]))
    note("\n".join(["", *numbered("Next", list(_steps(helm, imported)))]).rstrip())


def _origin(release: Release, repository: str | None, chart: Path | None, secret_values: Values) -> str | Files:
    """The chart's repository, or its files."""
    name, version = release.chart["name"], release.chart["version"]
    if repository:
        return repository
    if chart:
        if not is_chart(files := read_path(chart)):
            raise InputError(f"{chart}: is not a chart, since it has no Chart.yaml.")
        return files
    if release.subcharts:
        raise InputError(
            f"Helm's record of {release} lacks the subcharts of {name}: {', '.join(release.subcharts)}. "
            f"Pass --repository URL, or --chart PATH with {name} {version}."
        )
    return release.rebuilt_chart(secrets.without(release.defaults, secret_values))


def _warnings(helm: Helm, release: Release, origin: str | Files, secret_values: Values) -> Iterator[str]:
    if release.status != "deployed":
        yield (
            f"Revision {release.revision} of {release} is {release.status}, not deployed, so it may not be what runs. "
            "Finish it or roll it back with Helm, and import it again."
        )
    if not isinstance(origin, str):
        given, installed = (f"{it['name']} {it['version']}" for it in (read_metadata(origin), release.chart))
        if given != installed:
            yield f"The chart is {given}, and the release runs {installed}. Adoption would be an upgrade."
    tools = (managing_tool(ObjectKey.of(item), item["metadata"]) for item in release.objects)
    if tool := next((tool for tool in tools if tool.active), None):
        yield f"{tool} manages this release, and must let go first. `leastwise adopt` prints the commands."
    try:
        found = list(departures(helm, release, origin))
    except InputError as error:
        yield f"The release could not be compared with its chart. {_masked(str(error), secret_values)}"
        return
    if found:
        lines = [*found[:MOST_OBJECTS], *([f"and {len(found) - MOST_OBJECTS} more"] if found[MOST_OBJECTS:] else [])]
        yield (
            "The chart and the values do not give the release's objects. If it was post-rendered, repeat that in "
            "config.patches, or adoption will undo it:" + "".join(f"\n  {line}" for line in lines)
        )


def _masked(text: str, secret_values: Values) -> str:
    for _, value in secrets.leaves(secret_values):
        text = text.replace(str(value), MASK) if value else text
    return text


def _steps(helm: Helm, imported: Import) -> Iterator[MigrationStep]:
    name, release = imported.name, imported.release
    login = "".join(f" {shlex.quote(f'--{flag}={value}')}" for flag, value in vars(helm).items() if value)
    file = shlex.quote(str(imported.path_of(".yaml")))
    apply = f"kubectl apply --server-side --force-conflicts --field-manager={field_manager(name)} -f -{login}"
    yield MigrationStep(
        f"Look through the values in {'the declaration' if imported.folder else f'the declaration, saved as {file}'}"
        ", and apply it. If the account is registered already, leave its document out to keep its settings.",
        (f"leastwise apply -f {file}",),
    )
    yield MigrationStep(
        "As an administrator of the cluster, apply the grant.", (f"leastwise get grant {name} | {apply}",)
    )
    yield MigrationStep(
        "Read what would change, and adopt the objects.",
        (f"leastwise wait {name} --for Blocked", f"leastwise adopt {name}", f"leastwise wait {name}"),
    )
    yield MigrationStep(
        "Make Helm forget the release. Never run `helm uninstall`, which would delete the objects.",
        (forgetting(release.name, release.namespace, os.environ.get("HELM_DRIVER", "")) + login,),
    )
