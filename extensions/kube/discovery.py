"""The version of a cluster, and the kinds that it serves."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from extensions.manifests.kinds import Kinds, Resource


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
