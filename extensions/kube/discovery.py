"""The version of a cluster, the kinds that it serves, and the address of an object or a collection on it."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import quote

from extensions.manifests.kinds import Kinds, Resource
from extensions.manifests.objects import Manifest, ObjectKey


class ServedKind(NamedTuple):
    version: str
    resource: Resource


class Discovery:
    def __init__(self, version: str, served: Iterable[ServedKind]) -> None:
        self.version = version
        self._resources = {(kind.resource.group, kind.version, kind.resource.kind): kind.resource for kind in served}

    @cached_property
    def served(self) -> frozenset[tuple[str, str, str]]:
        """Each group, version and kind."""
        return frozenset(self._resources)

    def kinds(self) -> Kinds:
        return Kinds.builtin().with_resources(self._resources.values())


class Locator(NamedTuple):
    api_version: str
    plural: str
    namespace: str = ""
    name: str = ""

    @classmethod
    def of(cls, manifest: Manifest, kinds: Kinds) -> Self:
        key = ObjectKey.of(manifest)
        return cls(manifest["apiVersion"], kinds.resource(manifest).plural, key.namespace, key.name)

    @property
    def path(self) -> str:
        parts = ["apis" if "/" in self.api_version else "api", *self.api_version.split("/", 1)]
        if self.namespace:
            parts += ["namespaces", self.namespace]
        parts += [self.plural, self.name]
        return "".join(f"/{quote(part, safe='')}" for part in parts if part)
