"""Takes charts out of chart repositories. It needs no Django, so offline commands use it too."""

import tempfile
from collections.abc import Iterator
from contextlib import closing

from urllib3 import BaseHTTPResponse

from extensions.archives import DAMAGE, MIB, gunzipped
from extensions.charts.index import ChartVersion, read_index
from extensions.errors import InputError
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import RegistryError
from extensions.registry.transport import Deadline
from extensions.registry.urls import OCI, Site, check_url

INDEX = "index.yaml"
INDEX_SECONDS = 240
MAX_INDEX_BYTES = 512 * MIB


def list_charts(repository_url: str, access: RegistryAccess) -> Iterator[ChartVersion]:
    """Every version of every chart. It raises an `InputError` that names the repository and the cause."""
    if repository_url.startswith(OCI):
        raise InputError("An OCI registry has no list of its charts. Name the chart.")
    check_url(repository_url, ("https", "http"), "A chart repository's URL starts with https://.")
    try:
        with closing(Site(repository_url, access, Deadline(INDEX_SECONDS))) as site:
            yield from _listed(site, site.send("GET", f"{site.url}/{INDEX}", {"Accept-Encoding": "gzip"})[0])
    except InputError as error:
        raise RegistryError(*(f"{repository_url}: {problem}" for problem in error.problems)) from None


def _listed(site: Site, response: BaseHTTPResponse, chart: str = "") -> Iterator[ChartVersion]:
    with tempfile.TemporaryFile() as download:
        download.writelines(site.transport.chunks(response, MAX_INDEX_BYTES, INDEX))
        try:
            yield from read_index(gunzipped(download), INDEX, chart, site.transport.deadline.check)
        except DAMAGE:
            raise RegistryError(f"{INDEX} is damaged or cut short.") from None
