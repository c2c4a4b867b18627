"""What identifies an object: its key, Kubernetes' rules for its names, and the marks that Leastwise puts on it."""

import re
from typing import Any, NamedTuple, Self

from extensions.errors import InputError

Manifest = dict[str, Any]

MAX_LABEL_LENGTH = 63
MAX_SUBDOMAIN_LENGTH = 253

_LABEL = re.compile(r"[a-z0-9]([-a-z0-9]*[a-z0-9])?")

OWNER_LABEL = "leastwise.io/extension"
PACKAGE_ANNOTATION = "leastwise.io/package"


def group_of(api_version: str) -> str:
    """The API group in an apiVersion. The core group is the empty string."""
    return api_version.rpartition("/")[0]


class ObjectKey(NamedTuple):
    """An object's identity. The version is no part of it: every served version shows the same object."""

    group: str
    kind: str
    namespace: str  # empty for a cluster-scoped object
    name: str

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        metadata = manifest["metadata"]
        namespace = metadata.get("namespace") or ""
        return cls(group_of(manifest["apiVersion"]), manifest["kind"], namespace, metadata["name"])

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}/{self.name}" if self.namespace else f"{self.kind} {self.name}"


def is_label(value: str) -> bool:
    return len(value) <= MAX_LABEL_LENGTH and _LABEL.fullmatch(value) is not None


def is_subdomain(value: str) -> bool:
    return len(value) <= MAX_SUBDOMAIN_LENGTH and all(_LABEL.fullmatch(part) for part in value.split("."))


def check_label(value: str, what: str) -> None:
    """Refuses a value that could not name a namespace. `what` opens the message, as in "The namespace"."""
    if not is_label(value):
        raise _invalid(value, what, MAX_LABEL_LENGTH, "lowercase letters, digits and '-'")


def check_subdomain(value: str, what: str) -> None:
    """Refuses a value that could not name a ServiceAccount or a Deployment."""
    if not is_subdomain(value):
        raise _invalid(value, what, MAX_SUBDOMAIN_LENGTH, "lowercase letters, digits, '-' and '.'")


def _invalid(value: str, what: str, limit: int, alphabet: str) -> InputError:
    shown = value if len(value) <= limit else f"{value[:limit]}..."
    return InputError(
        f"{what} {shown!r} is not a valid name: use at most {limit} {alphabet}, "
        "and start and end with a letter or a digit."
    )


def marked(manifest: Manifest, extension: str, package: str) -> Manifest:
    metadata = manifest["metadata"]
    labels = (metadata.get("labels") or {}) | {OWNER_LABEL: extension}
    annotations = (metadata.get("annotations") or {}) | {PACKAGE_ANNOTATION: package}
    return manifest | {"metadata": metadata | {"labels": labels, "annotations": annotations}}


def owner_of(metadata: dict[str, Any]) -> str | None:
    return (metadata.get("labels") or {}).get(OWNER_LABEL)


def package_of(metadata: dict[str, Any]) -> str | None:
    return (metadata.get("annotations") or {}).get(PACKAGE_ANNOTATION)
