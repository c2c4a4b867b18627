"""The version of a cluster, the kinds that it serves, and the address of an object or a collection on it."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import quote

from extensions.bundles.model import LoadedBundle
from extensions.manifests.kinds import Kinds, Resource
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.rules import Permission

VERSION = re.compile(r"v?(\d{1,9})\.(\d{1,9})(?:\.(\d{1,9}))?")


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
    def listing(self) -> Permission:
        """The right to list its collection."""
        return Permission(self.namespace, "list", self.api_version.rpartition("/")[0], self.plural)

    @property
    def path(self) -> str:
        parts = ["apis" if "/" in self.api_version else "api", *self.api_version.split("/", 1)]
        if self.namespace:
            parts += ["namespaces", self.namespace]
        parts += [self.plural, self.name]
        return "".join(f"/{quote(part, safe='')}" for part in parts if part)


def shortcomings(bundle: LoadedBundle, discovery: Discovery) -> Iterator[str]:
    if bundle.min_kube_version and not _numbers(bundle.min_kube_version):
        yield f"{bundle.package} gives the minKubeVersion {bundle.min_kube_version!r}, which is not a version."
    if _numbers(discovery.version) < _numbers(bundle.min_kube_version):
        yield f"{bundle.package} needs Kubernetes {bundle.min_kube_version} or later, and this is {discovery.version}."
    for group, version, kind in bundle.native_apis:
        if (group, version, kind) not in discovery.served:
            api_version = f"{group}/{version}".removeprefix("/")
            yield f"{bundle.package} needs {kind} in {api_version}, which the cluster does not serve."


def _numbers(version: str) -> tuple[int, ...]:
    """Without any suffix: managed clusters report versions such as v1.30.2-eks-1, which are no prereleases."""
    found = VERSION.match(version.strip())
    return tuple(map(int, found.groups(default="0"))) if found else ()
