"""A refresh of one chart repository, from its index to one row for each chart."""

import logging
from bisect import insort
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from django.utils import timezone

from extensions.catalogs.versions import Version
from extensions.charts.index import ChartVersion
from extensions.errors import InputError
from extensions.events.recording import audience_of, record
from extensions.ingest.charts import list_charts
from extensions.jobs.kinds import LISTINGS
from extensions.jobs.leases import Lease
from extensions.models import CatalogState, ChartRepository, ListedChart
from extensions.models.charts import MOST_VERSIONS
from extensions.models.registries import access_of
from extensions.models.status import listing
from extensions.sources.chart import check_chart_name

log = logging.getLogger(__name__)

MOST_CHARTS = 10_000
LONGEST_DESCRIPTION = 1000
LONGEST_APP_VERSION = 100
DESCRIBED = ("description", "version", "app_version", "deprecated", "versions")


@dataclass
class _Tally:
    """What is kept of one chart while the index streams by."""

    row: ListedChart
    rank: tuple[bool, Version] | None = None  # of the version that the row describes
    versions: list[Version] = field(default_factory=list)  # rising

    def add(self, entry: ChartVersion, version: Version) -> None:
        if version not in self.versions:
            insort(self.versions, version)
            del self.versions[:-MOST_VERSIONS]
        rank = (not version.is_prerelease, version)
        if not self.rank or rank > self.rank:
            self.rank, self.row.version, self.row.deprecated = rank, entry.version, entry.deprecated
            self.row.description = entry.description[:LONGEST_DESCRIPTION]
            self.row.app_version = entry.app_version[:LONGEST_APP_VERSION]


def refresh_listing(repository_id: int) -> None:
    """Run one refresh, if the repository is due and no other worker has it."""
    if lease := LISTINGS.claim(repository_id):
        with lease.running():
            _attempt(lease)


def _attempt(lease: Lease[ChartRepository]) -> None:
    repository = lease.read()
    try:
        charts = _rows(repository, list_charts(repository.url, access_of(repository.credentials())))
    except InputError as error:
        _fail(lease, listing(error.problems))
    except Exception as error:
        log.exception("A refresh of %s failed.", repository)
        _fail(lease, f"The refresh ended with an unexpected {type(error).__name__}.")
    else:
        _succeed(lease, charts)


def _rows(repository: ChartRepository, entries: Iterable[ChartVersion]) -> list[ListedChart]:
    """What could not be installed, for its name or its version, is passed over."""
    tallies: dict[str, _Tally] = {}
    for entry in entries:
        if not (version := Version.of_chart(entry.version)) or not _is_a_name(entry.name):
            continue
        if entry.name not in tallies:
            if len(tallies) == MOST_CHARTS:
                raise InputError(f"{repository.url} has more than {MOST_CHARTS} charts. Install them by its URL.")
            tallies[entry.name] = _Tally(ListedChart(repository=repository, name=entry.name))
        tallies[entry.name].add(entry, version)
    for tally in tallies.values():
        tally.row.versions = [str(version) for version in reversed(tally.versions)]
    return [tallies[name].row for name in sorted(tallies)]


def _is_a_name(name: str) -> bool:
    try:
        check_chart_name(name)
    except InputError:
        return False
    return True


def _succeed(lease: Lease[ChartRepository], charts: list[ListedChart]) -> None:
    with lease.holding() as repository:
        before = dict(repository.charts.values_list("name", "versions"))
        now = {chart.name: chart.versions for chart in charts}
        repository.charts.filter(name__in=before.keys() - now.keys()).delete()
        # In place, so that a row keeps its id, and whoever pages through the list meets it once.
        ListedChart.objects.bulk_create(
            charts, 500, update_conflicts=True, unique_fields=("repository", "name"), update_fields=DESCRIBED
        )
        if now != before or repository.state != CatalogState.READY:
            message = f"The chart repository {repository} lists {len(charts)} chart(s)."
            record(repository.subject, "Refreshed", message, **audience_of(repository))
        lease.release(
            timedelta(minutes=repository.poll_minutes) if repository.poll_minutes else None,
            state=CatalogState.READY,
            message="",
            chart_count=len(charts),
            refreshed_at=timezone.now(),
            failures=0,
            stalled_at=None,
        )


def _fail(lease: Lease[ChartRepository], problem: str) -> None:
    with lease.holding() as repository:
        if problem != repository.message:
            message = f"The chart repository {repository} was not read. {problem}"
            record(repository.subject, "RefreshFailed", message, warning=True, **audience_of(repository))
        repository.failures += 1
        lease.release(
            repository.back_off,
            state=CatalogState.STALE if repository.refreshed_at else CatalogState.FAILED,
            message=problem,
            failures=repository.failures,
            stalled_at=lease.stalled_at(),
        )
