"""The fields that a hook's Job has filled into an ordinary object, such as a webhook's `caBundle`."""

from typing import Any, NamedTuple, Self

from extensions.manifests.live.field_managers import others_claims, writers_of
from extensions.manifests.live.foreign_fields import BLANKS
from extensions.manifests.objects import Manifest
from extensions.manifests.paths import ABSENT, Path, is_under, value_at

_NOT_OF_HOOKS = ("kube-controller-manager",)
_BOOKKEEPING: tuple[Path, ...] = (
    ("metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration"),
    ("metadata", "finalizers"),
    ("metadata", "ownerReferences"),
)


class HookFields(NamedTuple):
    paths: list[Path]
    live: Manifest  # the object, as the hook left it

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return cls([tuple(path) for path in stored["paths"]], stored["live"])

    def open_in(self, manifest: Manifest) -> list[Path]:
        """Those that this manifest has a place for, and leaves empty."""
        placed = (path for path in self.paths if value_at(manifest, path[:-1]) is not ABSENT)
        return [path for path in placed if value_at(manifest, path) in (ABSENT, *BLANKS)]

    @property
    def managers(self) -> list[dict[str, Any]]:
        """The entries of `managedFields` that hold them."""
        metadata = self.live["metadata"]
        writers = {writer for path in self.paths for writer in writers_of(path, others_claims(metadata))}
        return [
            entry for entry in metadata["managedFields"] if entry["manager"] in writers and not entry.get("subresource")
        ]


def filled_since(moment: str, manifest: Manifest, metadata: dict[str, Any]) -> list[Path]:
    """What others have set that the manifest does not. Both times are the API server's, so they compare as text."""
    recent = [entry for entry in metadata.get("managedFields") or () if entry.get("time", "") >= moment]
    claims = others_claims({"managedFields": recent})
    written = (claim.path for claim in claims if not claim.subresource and claim.manager not in _NOT_OF_HOOKS)
    paths = (_left_open(manifest, path) for path in written if not any(is_under(path, own) for own in _BOOKKEEPING))
    return list(dict.fromkeys(filter(None, paths)))


def _left_open(manifest: Manifest, path: Path) -> Path:
    prefixes = (path[:end] for end in range(1, len(path) + 1))
    return next((prefix for prefix in prefixes if value_at(manifest, prefix) in (ABSENT, *BLANKS)), ())
