"""Whether the declared chart and values give the release's objects. A record does not say that it was post-rendered."""

import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from controlplane.cli.helm.releases import Helm, Release, Values, objects_in
from extensions.bundles.files import Files, pack
from extensions.bundles.model import LookupsNeededError
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.charts.dependencies import missing_dependencies
from extensions.errors import InputError
from extensions.manifests.diffs import Change, changes_between
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import is_under, pointer
from extensions.manifests.schemas.builtin import served_apis
from extensions.manifests.yaml import write_documents

MOST_FIELDS = 3  # of one object


def departures(helm: Helm, release: Release, chart: Files | str) -> Iterator[str]:
    """Each object that differs, with its fields and never their values. `chart` is its files, or its repository."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = _naming(release, chart, Path(folder))
        first, second = (_rendered(helm, release, arguments) for _ in range(2))
    installed = {ObjectKey.of(item): item for item in release.objects}
    yield from (f"{key} is only in the release" for key in installed if key not in first)
    for key in filter(second.__contains__, first):
        if key not in installed:
            yield f"{key} is not in the release"
            continue
        generated = [change.path for change in changes_between(first[key], second[key])]
        changed = [change.path for change in changes_between(installed[key], first[key]) if not _is_checksum(change)]
        if paths := [pointer(path) for path in changed if not any(is_under(path, each) for each in generated)]:
            yield f"{key} differs in {', '.join(paths[:MOST_FIELDS])}{' and more' if paths[MOST_FIELDS:] else ''}"


def refusals(release: Release, name: str, chart: Files, values: Values, secret_values: Values) -> tuple[str, ...]:
    """Why Leastwise's own renderer refuses what Helm has installed, as far as can be told with no cluster."""
    in_use = {(ObjectKey.of(it).group, it["apiVersion"].rpartition("/")[2], it["kind"]) for it in release.objects}
    options = RenderOptions(
        name,
        release.namespace,
        served=served_apis() | in_use,
        values=values,
        secret_values=secret_values,
        release_name=release.name,
    )
    try:
        if not missing_dependencies(chart):  # which the server would fetch
            render(load_bundle(chart), options)
    except LookupsNeededError:
        pass
    except InputError as error:
        return error.problems
    return ()


def _is_checksum(change: Change) -> bool:
    """It may cover a password that was generated then and is looked up now. What else it covers is compared itself."""
    is_digest = all(re.fullmatch("[0-9a-f]{40,}", str(side)) for side in (change.before, change.after))
    return is_digest and change.path[-2:-1] == ("annotations",)


def _naming(release: Release, chart: Files | str, folder: Path) -> list[str]:
    name, version = release.chart["name"], f"--version={release.chart['version']}"
    if not isinstance(chart, str):
        (archive := folder / "chart.tgz").write_bytes(pack(chart))
        return ["--", release.name, str(archive)]
    if chart.startswith("oci://"):
        return [version, "--", release.name, f"{chart}/{name}"]
    return [version, f"--repo={chart}", "--", release.name, name]


def _rendered(helm: Helm, release: Release, naming: list[str]) -> dict[ObjectKey, Manifest]:
    """Against the cluster, as the release was. The schema is left unread, since a `$ref` in it would be fetched."""
    flags = ["--dry-run=server", "--no-hooks", "--skip-schema-validation", "--disable-openapi-validation"]
    flags += ["--is-upgrade"] if release.revision > 1 else ["--take-ownership"]
    values = write_documents([release.values]).encode()
    output = helm.run("template", *flags, "--values=-", *naming, namespace=release.namespace, stdin=values)
    return {ObjectKey.of(item): item for item in objects_in([output], "What Helm rendered")}
