"""Finds an image's layers and labels, through an index where there is one."""

import json
from dataclasses import dataclass
from typing import Any

from extensions.registry.errors import RegistryError
from extensions.registry.references import DIGEST
from extensions.registry.repository import MANIFEST_TYPES, MAX_DOCUMENT_BYTES, Descriptor, Repository

MAX_NESTED_INDEXES = 3
MAX_LAYERS = 256
CONFIG_TYPES = ("application/vnd.oci.image.config.v1+json", "application/vnd.docker.container.image.v1+json")


@dataclass(frozen=True)
class Image:
    digest: str  # of what the reference names, which may be an index
    config: Descriptor
    layers: tuple[Descriptor, ...]  # lowest first
    config_type: str = ""  # tells an artifact from an image


def read_image(repository: Repository) -> Image:
    content, digest = repository.manifest(repository.reference.digest or repository.reference.tag)
    for _ in range(MAX_NESTED_INDEXES + 1):
        document = _document(content, "manifest")
        if "manifests" not in document:
            return _image(document, digest)
        if document.keys() & {"layers", "config"}:  # a scanner might take the same digest for other content
            raise RegistryError("its manifest is both an index and an image.")
        chosen = _descriptor(_best(document["manifests"]))
        content, _digest = repository.manifest(chosen.digest)
        if len(content) != chosen.size:
            raise RegistryError(f"manifest {chosen.digest} is not of the size that the index gives.")
    raise RegistryError(f"its indexes are nested more than {MAX_NESTED_INDEXES} deep.")


def read_labels(repository: Repository, image: Image) -> dict[str, Any]:
    if image.config.size > MAX_DOCUMENT_BYTES:
        raise RegistryError(f"its config is larger than {MAX_DOCUMENT_BYTES:,} bytes.")
    return _mapping(_mapping(_document(b"".join(repository.blob(image.config)), "config"), "config"), "Labels")


def _image(manifest: dict[str, Any], digest: str) -> Image:
    layers = manifest.get("layers")
    if manifest.get("schemaVersion") != 2 or not isinstance(layers, list):
        raise RegistryError("its manifest is neither OCI nor Docker schema 2. Push the image again with a newer tool.")
    if len(layers) > MAX_LAYERS:
        raise RegistryError(f"it has more than {MAX_LAYERS} layers.")
    config_type = str(_mapping(manifest, "config").get("mediaType", ""))
    return Image(digest, _descriptor(manifest.get("config")), tuple(map(_descriptor, layers)), config_type)


def _best(entries: Any) -> Any:
    """Bundles and catalogs are data, so any platform will do where linux/amd64 is missing."""
    images = [entry for entry in entries if _is_image(entry)] if isinstance(entries, list) else []
    if not images:
        raise RegistryError("its index lists no image.")
    return min(images, key=_platform_rank)


def _platform_rank(entry: Any) -> tuple[bool, bool]:
    platform = _mapping(entry, "platform")
    return platform.get("os") != "linux", platform.get("architecture") != "amd64"


def _is_image(entry: Any) -> bool:
    """An index may also list artifacts, and media types that a client is to pass over."""
    is_known = isinstance(entry, dict) and entry.get("mediaType") in (None, *MANIFEST_TYPES)
    return is_known and entry.get("artifactType") in (None, "", *CONFIG_TYPES) and not _is_attestation(entry)


def _is_attestation(entry: Any) -> bool:
    kind = _mapping(entry, "annotations").get("vnd.docker.reference.type")
    return kind == "attestation-manifest" or _mapping(entry, "platform").get("os") == "unknown"


def _descriptor(value: Any) -> Descriptor:
    match value:
        case {"digest": str(digest), "size": int(size)} if DIGEST.fullmatch(digest) and size >= 0:
            return Descriptor(digest, size, str(value.get("mediaType", "")))
    raise RegistryError("its manifest has an entry with no valid digest and size.")


def _mapping(parent: Any, key: str) -> dict[str, Any]:
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}


def _document(content: bytes, what: str) -> dict[str, Any]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        raise RegistryError(f"its {what} is not a JSON object.")
    return document
