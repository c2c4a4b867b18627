"""A Helm chart from a chart repository or an OCI registry, pulled with the credentials of the installer's teams."""

from collections.abc import Mapping
from typing import Any, cast

from extensions.bundles.helm.chart import CHART_NAME
from extensions.catalogs.versions import Version, is_one_version, parse_chart_range
from extensions.errors import InputError
from extensions.models import Bundle, Extension, Reason
from extensions.models.declaration import Property
from extensions.models.status import Halt, listing
from extensions.registry.urls import check_repository_url
from extensions.sources.base import TEXT, URL, VERSION, VERSION_HELP, VersionedSource
from extensions.sources.followed import FollowedSource
from extensions.sources.pulls import Credentials, finished_pull, last_poll


def check_chart_name(name: str) -> None:
    if not CHART_NAME.fullmatch(name):
        raise InputError("A chart's name is letters, digits and . _ -, with no repository before it.")


class ChartSource(FollowedSource, VersionedSource):
    title = "A Helm chart"
    properties = (
        Property("chart", TEXT | {"description": "A Helm chart's name in its repository."}, check=check_chart_name),
        Property(
            "repository",
            URL | {"description": "A chart repository as `https://…`, or a folder of a registry as `oci://…`."},
            check=check_repository_url,
            help="As https://charts.example.com or oci://registry.example.com/charts, with no login in it.",
        ),
        Property("version", VERSION, check=parse_chart_range, help=VERSION_HELP),
    )
    required = ("repository",)

    def reference(self, declared: Mapping[str, Any]) -> str:
        return " ".join(filter(None, [declared["chart"], declared.get("version"), "from", declared["repository"]]))

    def objection(self, extension: Extension, current: Bundle, found: Bundle) -> str:
        """It may give up a version that it has yet to begin, but never goes below the one that runs."""
        running = extension.applied_revision
        if not running or running.bundle_digest == found.digest:
            return ""
        offered, floors = Version.of_chart(found.version), map(Version.of_chart, (current.version, running.version))
        if offered and any(floor and offered > floor for floor in floors):
            return ""
        return f"It stays at {current.version}: a range moves by itself only to a higher version."


def bundle_of_chart(
    repository: str, chart: str, version: str, credentials: Credentials, extension: Extension | None = None
) -> tuple[Bundle, str]:
    """The bundle, and its URL by digest. Like `pulled`, it raises a `Halt` until a worker or `pull_now` has it."""
    declared = {"chart": chart, "repository": repository} | ({"version": version} if version else {})
    source = ChartSource()
    try:
        source.check(declared)
    except InputError as error:
        raise Halt(Reason.SOURCE_UNAVAILABLE, listing(error.problems)) from None
    since = extension.updated_at if extension else last_poll()
    is_pinned = not extension and is_one_version(version)  # for a page, a version that was read once will do
    pull = finished_pull(source.reference(declared), declared, credentials, extension, since, is_pinned=is_pinned)
    return cast(Bundle, pull.bundle), pull.pinned
