"""Takes charts out of chart repositories and OCI registries. It needs no Django, so offline commands use it too."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from urllib3 import BaseHTTPResponse

from extensions.archives import DAMAGE, MIB, gunzipped
from extensions.bundles.files import MAX_ARCHIVE_BYTES, Files
from extensions.catalogs.versions import Version, is_one_version, parse_chart_range
from extensions.charts.archives import unpack_chart
from extensions.charts.index import ChartVersion, read_index
from extensions.errors import InputError
from extensions.ingest.artifacts import PULL_SECONDS, Artifact, NoVersionError, fresh, naming
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import RegistryError
from extensions.registry.images import pull, resolve_digest
from extensions.registry.manifests import read_image
from extensions.registry.references import DIGEST, Reference, parse_reference
from extensions.registry.repository import Repository
from extensions.registry.transport import Deadline, discard
from extensions.registry.urls import OCI, Site, check_repository_url, shown

INDEX = "index.yaml"
MAX_INDEX_BYTES = 512 * MIB
HELM_CONFIG_TYPE = "application/vnd.cncf.helm.config.v1+json"
CHART_LAYER_TYPES = ("application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip")

_COMPRESSED = {"Accept-Encoding": "gzip"}


def list_charts(repository_url: str, access: RegistryAccess) -> Iterator[ChartVersion]:
    """Every version of every chart. It raises an `InputError` that names the repository and the cause."""
    check_repository_url(repository_url)
    if repository_url.startswith(OCI):
        raise InputError("An OCI registry has no list of its charts. Name the chart.")
    with naming(repository_url), closing(Site(repository_url, access, Deadline(PULL_SECONDS))) as site:
        yield from _listed(site, site.send("GET", f"{site.url}/{INDEX}", _COMPRESSED)[0])


def fetch_chart(
    repository: str, chart: str, wanted: str, access: RegistryAccess, deadline: Deadline, known: Artifact | None = None
) -> Artifact:
    """The version that Helm would take for `--version`. Where that is `known`, it is not downloaded again."""
    check_repository_url(repository)
    if repository.startswith(OCI):
        found = _from_registry(chart_reference(repository, chart), wanted, access, deadline, known)
    else:
        with naming(repository), closing(Site(repository, access, deadline)) as site:
            found = _from_index(site, chart, wanted, known)
    return replace(found, moves=not is_one_version(wanted))


def chart_reference(repository: str, chart: str) -> Reference:
    return replace(parse_reference(f"{repository.removeprefix(OCI).rstrip('/')}/{chart}"), tag="")


def split_chart_url(url: str) -> tuple[str, str, str]:
    """The repository, the chart, and the version or digest of `oci://HOST/PATH/CHART[:VERSION][@DIGEST]`."""
    repository, _, last = url.rpartition("/")
    if not repository.startswith(OCI):
        raise InputError(f"Write a chart as {OCI}HOST/PATH/CHART:VERSION.")
    check_repository_url(repository)
    tagged, _, digest = last.partition("@")
    chart, _, tag = tagged.partition(":")
    return repository, chart, digest or _as_version(tag)


def choose_version(chart: str, offered: Iterable[ChartVersion], wanted: str) -> tuple[ChartVersion, list[str]]:
    """The very text if it is on offer, else the newest within the range. With it comes the explanation."""
    within = parse_chart_range(wanted or "*")
    best: tuple[Version, ChartVersion] | None = None
    newest: Version | None = None
    for entry in offered:
        if entry.version == wanted:
            return entry, [f"{wanted} is the version of {chart} that is asked for."]
        if version := Version.of_chart(entry.version):
            newest = max(version, newest or version)
            if version in within and (not best or version > best[0]):
                best = version, entry
    if not newest:
        raise NoVersionError(f"it has no chart named {chart}.")
    if not best:
        hint = " A range admits prereleases only if it names one, as >=0.0.0-0 does." if newest.is_prerelease else ""
        raise NoVersionError(f"no version of {chart} is within {within}. The newest is {newest}.{hint}")
    explanation = [f"{best[0]} is the newest version of {chart}{f' within {wanted}' if wanted else ''}."]
    if newest > best[0]:
        explanation.append(
            f"Not {newest}: {'a prerelease' if newest.is_prerelease else f'outside the range {wanted}'}."
        )
    return best[1], explanation


def _from_index(site: Site, chart: str, wanted: str, known: Artifact | None) -> Artifact:
    response, _ = site.send("GET", f"{site.url}/{INDEX}", _COMPRESSED | (known.validators if known else {}))
    if known and response.status == HTTPStatus.NOT_MODIFIED:
        discard(response)
        return known
    entry, explanation = choose_version(chart, _listed(site, response, chart), wanted)
    if entry.deprecated:
        explanation.append(f"The repository marks {entry.version} as deprecated.")
    if not entry.urls:
        raise RegistryError(f"{INDEX} gives no URL for {chart} {entry.version}.")
    is_comparable = not entry.urls[0].startswith(OCI)  # a registry's digest is not the archive's
    if known and known.version == entry.version and (known.pinned.endswith(entry.digest) or not is_comparable):
        files, pinned = None, known.pinned
    else:
        files, pinned = _download(site, entry)
    return Artifact(files, pinned, entry.version, explanation, validators=_validators(response))


def _listed(site: Site, response: BaseHTTPResponse, chart: str = "") -> Iterator[ChartVersion]:
    with tempfile.TemporaryFile() as download:
        download.writelines(site.transport.chunks(response, MAX_INDEX_BYTES, INDEX))
        try:
            yield from read_index(gunzipped(download), INDEX, chart, site.transport.deadline.check)
        except InputError as error:
            raise RegistryError(*error.problems) from None  # the repository's fault, and not a chart's
        except DAMAGE:
            raise RegistryError(f"{INDEX} is damaged or cut short.") from None


def _validators(response: BaseHTTPResponse) -> dict[str, str]:
    if tag := response.headers.get("ETag"):
        return {"If-None-Match": tag}
    modified = response.headers.get("Last-Modified", "")
    with suppress(ValueError, TypeError):
        # Or it may change again within the same second, and that would never be seen.
        if parsedate_to_datetime(modified) < parsedate_to_datetime(response.headers.get("Date", "")):
            return {"If-Modified-Since": modified}
    return {}


def _download(site: Site, entry: ChartVersion) -> tuple[Files, str]:
    what = f"{entry.name} {entry.version}"
    if entry.urls[0].startswith(OCI):  # an index may only point into a registry, whose own digests are checked
        chart = fetch_chart(*split_chart_url(entry.urls[0]), site.access, site.transport.deadline)
        return fresh(chart), chart.pinned
    url = site.transport.checked(entry.urls[0], base=f"{site.url}/")
    data = b"".join(site.transport.chunks(site.send("GET", url, {})[0], MAX_ARCHIVE_BYTES, what))
    digest = hashlib.sha256(data).hexdigest()
    if entry.digest not in ("", digest):
        raise RegistryError(f"{what} does not match the digest that {INDEX} gives for it.")
    return unpack_chart(data, what), f"{shown(url)}@sha256:{digest}"


def _from_registry(
    chart: Reference, wanted: str, access: RegistryAccess, deadline: Deadline, known: Artifact | None
) -> Artifact:
    if DIGEST.fullmatch(wanted):
        reference, version, explanation = chart.pinned(wanted), "", list[str]()
    else:
        # One version needs no list, which some registries refuse to give.
        tags = [wanted] if is_one_version(wanted) else pull(chart, access, _left(deadline), Repository.tags)
        offered = (ChartVersion(chart.name, text) for text in map(_as_version, tags))
        with naming(f"{OCI}{chart}"):
            # A tag such as 20240105 is a build's, which would pass for a very high version.
            versions = (each for each in offered if each.version == wanted or is_one_version(each.version))
            entry, explanation = choose_version(chart.name.rpartition("/")[2], versions, wanted)
        reference, version = replace(chart, tag=entry.version.replace("+", "_")), entry.version
    if known and known.version == version and known.pinned.endswith(resolve_digest(reference, access)):
        return Artifact(None, known.pinned, version, explanation)
    data, digest = pull(reference, access, _left(deadline), _read_archive)
    return Artifact(unpack_chart(data, f"{OCI}{reference}"), f"{OCI}{chart.pinned(digest)}", version, explanation)


def _read_archive(repository: Repository) -> tuple[bytes, str]:
    image = read_image(repository)
    if not (layer := next((layer for layer in image.layers if layer.media_type in CHART_LAYER_TYPES), None)):
        raise RegistryError("this is not a Helm chart. A bundle image is given without oci://, or as a source's image.")
    if layer.size > MAX_ARCHIVE_BYTES:
        raise RegistryError(f"the chart is larger than {MAX_ARCHIVE_BYTES // MIB} MiB.")
    return b"".join(repository.blob(layer)), image.digest


def _as_version(tag: str) -> str:
    """A tag cannot hold a +, so Helm writes _."""
    return tag.replace("_", "+")


def _left(deadline: Deadline) -> int:
    return round(deadline.seconds_left)
