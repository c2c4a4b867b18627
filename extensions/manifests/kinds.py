"""The resource name and the scope of each kind."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from extensions.manifests import known_kinds
from extensions.manifests.identity import Manifest, group_of

CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")


class Resource(NamedTuple):
    group: str
    kind: str
    plural: str
    namespaced: bool


class Kinds:
    """An immutable table of resources. Where two share a group and a kind, the later one counts."""

    def __init__(self, resources: Iterable[Resource]) -> None:
        self._resources = {(resource.group, resource.kind): resource for resource in resources}

    @staticmethod
    @cache
    def builtin() -> "Kinds":
        """Kubernetes' own stored kinds, and those of well-known add-ons."""
        return Kinds(
            Resource(group, kind, _plural(kind), namespaced)
            for namespaced, table in ((True, known_kinds.NAMESPACED), (False, known_kinds.CLUSTER_SCOPED))
            for group, kinds in table.items()
            for kind in kinds
        )

    def with_resources(self, resources: Iterable[Resource]) -> "Kinds":
        """This table, overridden by what a cluster's discovery reports."""
        return Kinds([*self._resources.values(), *resources])

    def with_crds(self, objects: Iterable[Manifest]) -> "Kinds":
        """This table and the kinds that the CRDs among `objects` define. A CRD cannot redefine a known kind."""
        defined = [_defined_by(item) for item in objects if (group_of(item["apiVersion"]), item["kind"]) == CRD]
        return Kinds([*defined, *self._resources.values()])

    def find(self, group: str, kind: str) -> Resource | None:
        return self._resources.get((group, kind))

    def resource(self, manifest: Manifest) -> Resource:
        """The manifest's resource. An unknown kind is taken to be namespaced, with the conventional plural."""
        group, kind = group_of(manifest["apiVersion"]), manifest["kind"]
        return self.find(group, kind) or Resource(group, kind, _plural(kind), namespaced=True)


def _defined_by(crd: Manifest) -> Resource:
    spec = crd["spec"]
    return Resource(spec["group"], spec["names"]["kind"], spec["names"]["plural"], spec.get("scope") != "Cluster")


def _plural(kind: str) -> str:
    name = kind.lower()
    if kind in known_kinds.ALREADY_PLURAL:
        return name
    if name.endswith(("s", "x", "z", "ch", "sh")):
        return f"{name}es"
    if name.endswith("y") and not name.endswith(("ay", "ey", "oy", "uy")):
        return f"{name[:-1]}ies"
    return f"{name}s"
