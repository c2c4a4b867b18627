"""Describes one bundle, from its `olm.bundle` document or from its own files."""

import base64
import json
from dataclasses import dataclass, field
from typing import Any

from extensions.bundles.files import Collector, Files
from extensions.bundles.registry_v1.csv import Property, apis, requirements, version_of
from extensions.bundles.registry_v1.modes import INSTALL_MODES
from extensions.bundles.registry_v1.schemas import ANNOTATIONS, CSV_KIND, PACKAGE_ANNOTATION, REQUIRED
from extensions.catalogs import schemas
from extensions.catalogs.model import Entry, Icon
from extensions.catalogs.versions import Version
from extensions.errors import InputError
from extensions.manifests.shapes import conform
from extensions.manifests.yaml import read_documents

_MAX_SUMMARY = 300


@dataclass(frozen=True)
class Described:
    """An entry, and the bulky things of which its package keeps one."""

    entry: Entry
    description: str = field(repr=False)
    icon: Icon | None = field(repr=False)


def read_bundle(document: dict[str, Any], place: str) -> tuple[Described, Files]:
    """The files are empty unless the catalog holds the bundle's manifests and names no image, which OLM prefers."""
    properties = document.get("properties", [])
    identities = _values(properties, "olm.package", schemas.IDENTITY, place)
    if [identity["packageName"] for identity in identities] != [document["package"]]:
        raise InputError(f"{place}: needs exactly one olm.package property, which names {document['package']}.")
    needed = [
        {"type": kind, "value": value}
        for kind, shape in REQUIRED.items()
        for value in _values(properties, kind, shape, place)
    ]
    files = _inline_files(properties, document["package"], needed, place)
    if not files and not document.get("image"):
        raise InputError(f"{place}: has neither an image nor olm.bundle.object properties.")
    metadata = next((item.get("value") for item in properties if item["type"] == "olm.csv.metadata"), None)
    described = describe(
        shown_by(find_csv(files, place)) if files and not metadata else _typed(metadata, dict),
        place,
        name=document["name"],
        version=version_of(identities[0]),
        image=document.get("image", ""),
        requirements=requirements(needed, {}),
        provided_apis=apis(_values(properties, "olm.gvk", schemas.API, place)),
    )
    return described, {} if described.entry.image else files


def find_csv(files: Files, place: str) -> dict[str, Any]:
    """Parses only the files that may hold it, since CRDs are most of a bundle."""
    for path, data in files.items():
        if path.startswith("manifests/") and CSV_KIND.encode() in data.replace(b"\0", b""):  # also in UTF-16
            for document in read_documents(data, f"{place}: {path}"):
                if isinstance(document, dict) and document.get("kind") == CSV_KIND:
                    return document
    raise InputError(f"{place}: its manifests hold no {CSV_KIND}.")


def shown_by(csv: dict[str, Any]) -> dict[str, Any]:
    """A CSV in the form of `olm.csv.metadata`."""
    return {**_typed(csv.get("spec"), dict), "annotations": _typed(csv.get("metadata"), dict).get("annotations")}


def describe(shown: dict[str, Any], place: str, **facts: Any) -> Described:
    """`facts` are fields of the entry. What is only for display is dropped where it is malformed."""
    try:
        Version.parse(facts["version"])
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    annotations = _typed(shown.get("annotations"), dict)
    supported = [mode.get("type") for mode in _items(shown.get("installModes"), dict) if mode.get("supported")]
    entry = Entry(
        **facts,
        display_name=_line(shown.get("displayName")),
        description=_line(annotations.get("description")),
        provider=_line(_typed(shown.get("provider"), dict).get("name")),
        keywords=tuple(filter(None, map(_line, _items(shown.get("keywords"), str)))),
        categories=tuple(filter(None, map(_line, _typed(annotations.get("categories"), str).split(",")))),
        install_modes=tuple(mode for mode in INSTALL_MODES if mode in supported),
        min_kube_version=_line(shown.get("minKubeVersion")),
    )
    icon = icon_of(next(iter(_items(shown.get("icon"), dict)), {}))
    return Described(entry, _typed(shown.get("description"), str), icon)


def icon_of(icon: dict[str, Any]) -> Icon | None:
    data = "".join(_typed(icon.get("base64data"), str).split())
    return Icon(_line(icon.get("mediatype")), data) if data else None


def _inline_files(properties: list[Property], package: str, needed: list[Property], place: str) -> Files:
    collector = Collector(place)
    for number, item in enumerate(_values(properties, "olm.bundle.object", schemas.OBJECT, place)):
        try:
            data = base64.b64decode("".join(item["data"].split()), validate=True)
        except ValueError:
            raise InputError(f"{place}: an olm.bundle.object is not valid base64.") from None
        path = f"manifests/object-{number:03}.yaml"
        collector.admit(path, len(data))
        collector.add(path, data)
    if not collector.files:
        return {}
    annotations = {"annotations": {PACKAGE_ANNOTATION: package}}
    metadata = {ANNOTATIONS: annotations, "metadata/properties.yaml": {"properties": needed}}
    return collector.files | {path: json.dumps(document).encode() for path, document in metadata.items()}


def _values(properties: list[Property], kind: str, shape: Any, place: str) -> list[Any]:
    return [conform(item.get("value"), shape, f"{place}: {kind}") for item in properties if item["type"] == kind]


def _typed(value: Any, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()


def _items(value: Any, kind: type) -> list[Any]:
    return [item for item in _typed(value, list) if isinstance(item, kind)]


def _line(value: Any) -> str:
    return " ".join(_typed(value, str).split())[:_MAX_SUMMARY]
