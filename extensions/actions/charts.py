"""Reading one chart of a repository, for whoever may see that repository."""

from dataclasses import dataclass
from typing import cast

from django.http import Http404

from extensions.actions.errors import blaming
from extensions.bundles.helm import HELM
from extensions.bundles.helm.chart import Chart
from extensions.ingest.pulls import pull_now
from extensions.models import Bundle, ChartRepository, ListedChart
from extensions.sources import check_source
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
