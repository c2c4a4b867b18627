"""What goes into rendering, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.kinds import Kinds


class Shipped(NamedTuple):
    """An object of the bundle, and the file that holds it."""

    source: str
    manifest: Manifest

    @property
    def group_kind(self) -> tuple[str, str]:
        key = ObjectKey.of(self.manifest)
        return key.group, key.kind

    @property
    def name(self) -> str:
        return str(self.manifest["metadata"]["name"])

    @property
    def place(self) -> str:
        """How a message about this object starts."""
        return f"{self.source}: {self.manifest['kind']} {self.name}"


class Permission(NamedTuple):
    account: str
    rules: list[dict[str, Any]]


@dataclass(frozen=True)
class ClusterServiceVersion:
    """The parts of a registry+v1 bundle's CSV that decide what is installed. Their types have been checked."""

    source: str
    annotations: dict[str, str]
    deployments: list[dict[str, Any]]
    permissions: list[Permission]
    cluster_permissions: list[Permission]
    owned_crds: list[str]
    owned_api_services: list[dict[str, Any]]
    webhooks: list[dict[str, Any]]

    @property
    def accounts(self) -> list[str]:
        """Each ServiceAccount that is given permissions, once."""
        return sorted({permission.account for permission in (*self.permissions, *self.cluster_permissions)})


@dataclass(frozen=True)
class Bundle:
    format: str
    package: str
    version: str
    display_name: str
    description: str
    install_modes: tuple[str, ...]
    warnings: tuple[str, ...]
    csv: ClusterServiceVersion = field(repr=False)
    shipped: tuple[Shipped, ...] = field(repr=False)  # may hold Secrets


@dataclass(frozen=True)
class RenderOptions:
    name: str
    namespace: str
    watch_namespaces: tuple[str, ...] = ()
    config: Mapping[str, Any] = field(default_factory=dict, repr=False)
    kinds: Kinds = field(default_factory=Kinds.builtin, repr=False)


@dataclass(frozen=True)
class Rendered:
    objects: list[Manifest] = field(repr=False)  # in apply order, each once
    warnings: list[str]
    install_mode: str
    watch_namespaces: tuple[str, ...]  # empty for all
