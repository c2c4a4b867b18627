"""The marks that Leastwise puts on the objects it applies."""

from typing import Any

from extensions.manifests.identity import Manifest

OWNER_LABEL = "leastwise.io/extension"
PACKAGE_ANNOTATION = "leastwise.io/package"


def marked(manifest: Manifest, extension: str, package: str) -> Manifest:
    metadata = manifest["metadata"]
    labels = (metadata.get("labels") or {}) | {OWNER_LABEL: extension}
    annotations = (metadata.get("annotations") or {}) | {PACKAGE_ANNOTATION: package}
    return manifest | {"metadata": metadata | {"labels": labels, "annotations": annotations}}


def owner_of(metadata: dict[str, Any]) -> str | None:
    return (metadata.get("labels") or {}).get(OWNER_LABEL)


def package_of(metadata: dict[str, Any]) -> str | None:
    return (metadata.get("annotations") or {}).get(PACKAGE_ANNOTATION)
