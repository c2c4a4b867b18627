"""Takes a bundle or a catalog out of an image. It needs no Django, so offline commands use it too."""

import tempfile
from pathlib import Path
from typing import Any

from extensions.archives import MIB
from extensions.bundles.files import Collector, Files
from extensions.bundles.plain import CHART
from extensions.ingest.artifacts import fresh
from extensions.ingest.charts import HELM_CONFIG_TYPE, fetch_chart, split_chart_url
from extensions.ingest.dependencies import completed
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import RegistryError, quoted
from extensions.registry.images import as_reference, pull
from extensions.registry.layers import Parts, files_under, split_path
from extensions.registry.manifests import Image, read_image, read_labels
from extensions.registry.references import Reference
from extensions.registry.repository import Repository
from extensions.registry.transport import Deadline
from extensions.registry.urls import OCI

CONFIGS_LABEL = "operators.operatorframework.io.index.configs.v1"
DATABASE_LABEL = "operators.operatorframework.io.index.database.v1"

# Each covers a mirror and its source together.
BUNDLE_SECONDS = 180
CATALOG_SECONDS = 900
MAX_BUNDLE_DOWNLOAD_BYTES = 512 * MIB  # a few bundles are built on a base image
MAX_CATALOG_BYTES = 4096 * MIB  # to download, and again to unpack

_BUNDLE_ROOTS = (("manifests",), ("metadata",))


def pull_bundle(reference: Reference | str, access: RegistryAccess) -> tuple[Files, str]:
    """The files under manifests/ and metadata/, or those of a chart at `oci://…`, and the reference by digest."""
    if isinstance(reference, str) and reference.startswith(OCI):
        deadline = Deadline(BUNDLE_SECONDS)
        chart = fetch_chart(*split_chart_url(reference), access, deadline)
        return completed(fresh(chart), access, deadline), chart.pinned
    wanted = as_reference(reference)
    files, digest = pull(wanted, access, BUNDLE_SECONDS, _read_bundle)
    return files, str(wanted.pinned(digest))


def pull_catalog(reference: Reference | str, access: RegistryAccess, into: Path) -> str:
    """Unpacks a catalog into a new or empty folder, which a failure leaves empty. Returns the pinned reference."""
    wanted = as_reference(reference)
    into.mkdir(parents=True, exist_ok=True)
    return str(wanted.pinned(pull(wanted, access, CATALOG_SECONDS, lambda source: _unpack_catalog(source, into))))


def _read_image(repository: Repository) -> Image:
    if (image := read_image(repository)).config_type == HELM_CONFIG_TYPE:
        raise RegistryError(f"this is {CHART}, or give it to a command with {OCI} before it.")
    return image


def _read_bundle(repository: Repository) -> tuple[Files, str]:
    image = _read_image(repository)
    collector, files = Collector("the bundle"), {}
    for parts, size, content in files_under(repository, image, _BUNDLE_ROOTS, MAX_BUNDLE_DOWNLOAD_BYTES):
        if path := collector.admit("/".join(parts), size):
            files[path] = b"".join(content)
    if not files:
        raise RegistryError("not a bundle image: it has no files under /manifests or /metadata.")
    return dict(sorted(files.items())), image.digest


def _unpack_catalog(repository: Repository, into: Path) -> str:
    image = _read_image(repository)
    root = _catalog_root(read_labels(repository, image))
    total = 0
    with tempfile.TemporaryDirectory(dir=into) as staging:
        for parts, size, content in files_under(repository, image, [root], MAX_CATALOG_BYTES):
            if (total := total + size) > MAX_CATALOG_BYTES:
                raise RegistryError(f"the catalog unpacks to more than {MAX_CATALOG_BYTES // MIB:,} MiB.")
            target = Path(staging, *parts[len(root) :])
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                file.writelines(content)
        if not (unpacked := list(Path(staging).iterdir())):
            raise RegistryError(f"it has no files under {quoted('/' + '/'.join(root))}, which its label names.")
        for entry in unpacked:
            entry.rename(into / entry.name)
    return image.digest


def _catalog_root(labels: dict[str, Any]) -> Parts:
    if (folder := labels.get(CONFIGS_LABEL)) and isinstance(folder, str):
        return split_path(folder)
    if DATABASE_LABEL in labels:
        raise RegistryError("this is a SQLite catalog. Convert it to a file-based one with `opm migrate`.")
    raise RegistryError(f"not a catalog image: it lacks the label {CONFIGS_LABEL}.")
