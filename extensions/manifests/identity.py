"""What makes two manifests the same object."""

from typing import Any, NamedTuple, Self

Manifest = dict[str, Any]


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
