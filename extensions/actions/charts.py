"""Reading a chart: one of a repository, for whoever may see that, and the one that a declaration names."""

from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from typing import Any, cast

from django.contrib.auth.models import User
from django.http import Http404

from extensions.actions.candidates import Candidate
from extensions.actions.errors import blaming
from extensions.actions.previews import preview_of
from extensions.bundles.helm import HELM
from extensions.bundles.helm.chart import Chart
from extensions.ingest.pulls import pull_now
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.errors import KubeError
from extensions.models import Bundle, ChartRepository, Extension, ListedChart
from extensions.models.status import Halt
from extensions.planning.drafts import unverified_draft
from extensions.planning.plans import fates
from extensions.sources import check_source, source_of
from extensions.sources.base import Choice
from extensions.sources.chart import bundle_of_chart, check_chart_name


@dataclass(frozen=True)
class OpenedChart:
    """One version, as its own files describe it."""

    name: str
    repository: ChartRepository
    description: str
    version: str
    app_version: str
    deprecated: bool
    versions: list[str]
    readme: str
    default_values: str


def chart_in(bundle: Bundle) -> Chart | None:
    return cast(Chart, bundle.load()) if bundle.format == HELM else None


def find_chart(repository: ChartRepository, name: str) -> ListedChart:
    """An OCI registry has no index, so there any name may be that of a chart."""
    if not repository.has_index:
        return ListedChart(repository=repository, name=name)
    if not (listed := repository.charts.filter(name=name).first()):
        raise Http404(f"The repository {repository} lists no chart {name}.")
    return listed


def open_chart(listed: ListedChart, version: str = "") -> OpenedChart:
    """It raises a `Halt` where the download has failed, or is not done yet."""
    repository, version = listed.repository, version or listed.version
    with blaming("chart"):
        check_chart_name(listed.name)
    with blaming("version"):
        check_source(listed.source(version))
    bundle, _ = pull_now(lambda: bundle_of_chart(repository.url, listed.name, version, repository.credentials()))
    chart = cast(Chart, chart_in(bundle))
    return OpenedChart(
        name=listed.name,
        repository=repository,
        description=bundle.description,
        version=bundle.version,
        app_version=chart.app_version,
        deprecated=listed.deprecated,
        versions=listed.versions,
        readme=chart.readme,
        default_values=chart.default_values,
    )


def outlook_of(user: User, candidate: Candidate) -> dict[str, Any]:
    """Its `preview`. For a chart also its `defaults` and, before a first install, the `effect` of the values.

    The defaults come even with no plan, since they matter most where a value is missing.
    """
    extension, preview = candidate.extension, preview_of(user, candidate)
    outlook: dict[str, Any] = {"preview": preview}
    with suppress(Halt, KubeError):  # the preview has said why, or the chart does not render without values
        choice = source_of(extension.source).choose(extension)
        if chart := chart_in(choice.bundle):
            outlook["defaults"] = {"bundle": choice.bundle, "text": chart.default_values}
            has_values = extension.values or extension.sealed_secret_values
            if has_values and not (preview["blocked"] or extension.applied_revision):
                outlook["effect"] = _effect_of_values(extension, choice)
    return outlook


def _effect_of_values(extension: Extension, choice: Choice) -> dict[str, Any]:
    """With nothing installed to compare with, the objects are compared with those of the chart's defaults."""
    discovery, plain = ControlPlaneClient(extension.cluster.endpoint()).discovery(), copy(extension)
    plain.values, plain.secret_values, plain.proposed_revision = {}, {}, None
    before, after = (unverified_draft(each, choice, discovery).revision.shown for each in (plain, extension))
    found = fates(before, after)
    # What is hidden on both sides tells nothing, and what the chart generates differs whatever the values are.
    changed = [
        each | {"fields": fields}
        for each in found["changed"] + found["recreated"]
        if (fields := [field for field in each["fields"] if field["from"] != field["to"]])
    ]
    return {
        "added": found["added"],
        "changed": changed,
        "dropped": found["pruned"] + found["kept"],
    }
