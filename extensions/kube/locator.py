"""The address of an object, or of a collection, on an API server."""

from typing import NamedTuple, Self
from urllib.parse import quote

from extensions.manifests.kinds import Kinds
from extensions.manifests.objects import Manifest, ObjectKey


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
