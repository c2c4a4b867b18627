"""The kinds that a cluster serves."""

from collections.abc import Iterable
from typing import NamedTuple

from extensions.manifests.kinds import Kinds, Resource


class ServedKind(NamedTuple):
    version: str
    resource: Resource


class Discovery:
    def __init__(self, served: Iterable[ServedKind]) -> None:
        self._resources = {(resource.group, version, resource.kind): resource for version, resource in served}

    @property
    def served(self) -> frozenset[tuple[str, str, str]]:
        """Each group, version and kind."""
        return frozenset(self._resources)

    def kinds(self) -> Kinds:
        return Kinds.builtin().with_resources(self._resources.values())
