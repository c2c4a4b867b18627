"""Tells the format of files that are seen for the first time."""

import zlib
from pathlib import PurePosixPath

from extensions.bundles.files import Files
from extensions.bundles.model import PLAIN, REGISTRY_V1
from extensions.bundles.plain import ANNOTATIONS, is_kustomization
from extensions.errors import InputError
from extensions.manifests.yaml import read_documents
from extensions.manifests.yaml.builder import Budget

CHART = "a Helm chart, which Leastwise does not render. Give it the output of `helm template --include-crds`"
KUSTOMIZATION = "a kustomization, which Leastwise does not render. Give it the output of `kustomize build`"

_MARKERS = {
    "Chart.yaml": CHART,
    "kustomization.yaml": KUSTOMIZATION,
    "kustomization.yml": KUSTOMIZATION,
    "Kustomization": KUSTOMIZATION,
}
_MARKERS_IN_ANY_CASE = {name.lower(): what for name, what in _MARKERS.items()}  # as macOS and Windows find them
_ARCHIVE_HEAD_BYTES = 64 * 1024


def format_of(files: Files) -> str:
    """Refuses a chart or a kustomization: as plain manifests, its files would give other objects than it means."""
    if ANNOTATIONS in files:
        return REGISTRY_V1
    budget = Budget()
    for path in sorted(files, key=lambda path: (path.count("/"), path)):  # an overlay before its bases
        if what := _marked_as(PurePosixPath(path), files[path], budget):
            raise InputError(f"{path}: this is {what}.")
    return PLAIN


def _marked_as(path: PurePosixPath, data: bytes, budget: Budget) -> str:
    if any(part.startswith(".") for part in path.parts):
        return ""
    if path.name.lower().endswith((".tgz", ".tar.gz")):
        return CHART if _is_packaged_chart(data) else ""
    if not (what := _MARKERS_IN_ANY_CASE.get(path.name.lower())):
        return ""
    try:
        documents = read_documents(data, str(path), budget)
    except InputError:
        if budget.is_spent:
            raise
        return _MARKERS.get(path.name, "")
    # Manifests take these names too: `helm template > chart.yaml`, or Flux's own kind Kustomization.
    return "" if any(map(_is_object, documents)) else what


def _is_object(document: object) -> bool:
    if not isinstance(document, dict) or is_kustomization(document):
        return False
    return {"apiVersion", "kind"} <= document.keys() and bool(document.keys() & {"metadata", "items"})


def _is_packaged_chart(data: bytes) -> bool:
    """`helm package` writes Chart.yaml first, so the start tells, and a compression bomb is never unpacked."""
    try:
        return b"/Chart.yaml\0" in zlib.decompressobj(wbits=zlib.MAX_WBITS | 16).decompress(data, _ARCHIVE_HEAD_BYTES)
    except zlib.error:
        return False
