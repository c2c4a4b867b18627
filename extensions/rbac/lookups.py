"""What a chart reads on the cluster while it is rendered. Each lookup is a right like any other."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

from extensions.manifests.kinds import Kinds
from extensions.manifests.objects import Manifest, ObjectKey, group_of
from extensions.rbac.rules import Permission, where


class Lookup(NamedTuple):
    api_version: str
    kind: str
    plural: str
    namespace: str  # empty for all, and for a cluster-scoped kind
    name: str  # empty for a list

    @classmethod
    def of(cls, manifest: Manifest, kinds: Kinds) -> Self:
        key = ObjectKey.of(manifest)
        return cls(manifest["apiVersion"], key.kind, kinds.resource(manifest).plural, key.namespace, key.name)

    @property
    def key(self) -> ObjectKey:
        return ObjectKey(group_of(self.api_version), self.kind, self.namespace, self.name)

    @property
    def permission(self) -> Permission:
        verb = "get" if self.name else "list"
        return Permission(self.namespace, verb, group_of(self.api_version), self.plural, self.name or None)

    def __str__(self) -> str:
        return str(self.key) if self.name else f"every {self.kind} {where(self.namespace)}"


def beyond_own_objects(lookups: Iterable[Lookup], manifests: Sequence[Manifest]) -> list[Lookup]:
    """An installer reads the objects that it applies in any case."""
    own = set(map(ObjectKey.of, manifests))
    return [lookup for lookup in lookups if lookup.key not in own]
