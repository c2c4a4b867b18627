"""Takes a package's channels from its bundles, where there is a folder of them and no file-based catalog."""

from dataclasses import dataclass, replace
from itertools import pairwise

from extensions.bundles.files import Files
from extensions.bundles.model import Shipped
from extensions.bundles.registry_v1.csv import (
    annotated_properties,
    owned_apis,
    read_csv,
    read_metadata,
    requirements,
    version_of,
)
from extensions.bundles.registry_v1.schemas import ANNOTATIONS, ANNOTATIONS_FILE, CSV, PACKAGE_ANNOTATION
from extensions.bundles.schemas import OBJECT
from extensions.catalogs import schemas
from extensions.catalogs.entries import Described, describe, find_csv, shown_by
from extensions.catalogs.model import Channel, Edge
from extensions.catalogs.versions import Version
from extensions.errors import InputError
from extensions.manifests.shapes import conform
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

_CHANNELS = "operators.operatorframework.io.bundle.channels.v1"
_DEFAULT_CHANNEL = "operators.operatorframework.io.bundle.channel.default.v1"
_UNNAMED_CHANNEL = "stable"


@dataclass(frozen=True)
class Release:
    """Where a bundle says that it belongs."""

    package: str
    version: Version
    edge: Edge
    channels: tuple[str, ...]
    default_channel: str


def read_release(files: Files, place: str) -> tuple[Described, Release]:
    source = f"{place}/{ANNOTATIONS}"
    documents = read_documents(files.get(ANNOTATIONS, b""), source)
    annotations = conform(documents[0] if documents else {}, ANNOTATIONS_FILE, source)["annotations"]
    package = annotations[PACKAGE_ANNOTATION].strip()
    if not schemas.is_name(package):
        raise InputError(f"{source}: {PACKAGE_ANNOTATION} must be one short line of printable text.")
    manifest = find_csv(files, place)
    for shape in (OBJECT, CSV, schemas.CSV_EDGES):
        manifest = conform(manifest, shape, place)
    csv, spec = Shipped(place, manifest), manifest["spec"]
    listed, dependencies = read_metadata(files, Budget(), [])
    described = describe(
        shown_by(manifest),
        place,
        name=csv.name,
        version=version_of(spec),
        requirements=requirements([*annotated_properties(csv), *listed, *dependencies], spec),
        provided_apis=owned_apis(read_csv(csv, spec, [])),
    )
    skip_range = str(manifest["metadata"].get("annotations", {}).get("olm.skipRange") or "")
    edge = Edge(csv.name, spec.get("replaces", ""), tuple(spec.get("skips", [])), skip_range)
    default = str(annotations.get(_DEFAULT_CHANNEL) or "").strip()
    named = dict.fromkeys(name.strip() for name in str(annotations.get(_CHANNELS) or "").split(",") if name.strip())
    channels = tuple(named) or (default or _UNNAMED_CHANNEL,)
    return described, Release(package, Version.parse(described.entry.version), edge, channels, default)


def channels_of(releases: list[Release]) -> list[Channel]:
    edges: dict[str, list[Edge]] = {}
    for release in sorted(releases, key=lambda release: release.version):
        for name in release.channels:
            edges.setdefault(name, []).append(release.edge)
    return [Channel(name, _connected(members)) for name, members in edges.items()]


def default_channel_of(releases: list[Release]) -> str:
    """The latest word on it, or else the newest bundle's channel."""
    newest_first = sorted(releases, key=lambda release: release.version, reverse=True)
    existing = {name for release in releases for name in release.channels}
    named = (release.default_channel for release in newest_first if release.default_channel in existing)
    return next(named, newest_first[0].channels[0])


def _connected(edges: list[Edge]) -> tuple[Edge, ...]:
    """A skipRange alone is a shortcut and no graph: `opm` accepts such a channel only by linking it in order."""
    if any(edge.predecessors for edge in edges):
        return tuple(edges)
    return (edges[0], *(replace(edge, replaces=before.name) for before, edge in pairwise(edges)))
