"""Objects that open the nodes to pods, without being pods or RBAC themselves."""

from collections.abc import Iterator, Sequence

from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.paths import ABSENT, value_at
from extensions.manifests.retention import is_namespace

# What each allows is too varied to compare, so any change to one counts.
OPENING_KINDS = {
    ("", "PersistentVolume"): "can give pods a node's files or someone else's disk",
    ("security.openshift.io", "SecurityContextConstraints"): "decides what pods may do on the nodes",
}
POD_SECURITY = ("metadata", "labels", "pod-security.kubernetes.io/enforce")
LEVELS = ("restricted", "baseline", "privileged")


def openings(before: Sequence[Manifest], after: Sequence[Manifest]) -> Iterator[tuple[ObjectKey, str]]:
    earlier = {ObjectKey.of(manifest): manifest for manifest in before}
    for manifest in after:
        key = ObjectKey.of(manifest)
        old = earlier.get(key, {})
        if (effect := OPENING_KINDS.get(key[:2])) and _body(manifest) != _body(old):
            yield key, effect
        elif is_namespace(key) and _loosens(value_at(old, POD_SECURITY), level := value_at(manifest, POD_SECURITY)):
            yield key, "stops enforcing pod security" if level is ABSENT else f"admits {level} pods"


def _body(manifest: Manifest) -> Manifest:
    return {field: value for field, value in manifest.items() if field != "metadata"}


def _loosens(old: object, new: object) -> bool:
    """A level that is not given is the cluster's, which may be any."""
    if new not in LEVELS:
        return old in LEVELS[:-1]
    return LEVELS.index(str(new)) > (LEVELS.index(str(old)) if old in LEVELS else 0)
