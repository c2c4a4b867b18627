"""Objects that open the nodes to pods, without being pods or RBAC themselves."""

from collections.abc import Iterator, Sequence

from extensions.manifests.kinds import is_namespace
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.change_wording import describe_change
from extensions.rbac.comparison import Comparison

OPENING_KINDS = {
    ("", "PersistentVolume"): "can give pods a node's files or someone else's disk",
    ("security.openshift.io", "SecurityContextConstraints"): "decides what pods may do on the nodes",
}


def is_opening(key: ObjectKey) -> bool:
    return key[:2] in OPENING_KINDS or is_namespace(key)


def openings(before: Sequence[Manifest], after: Sequence[Manifest]) -> Iterator[tuple[ObjectKey, str]]:
    """The gains in just these objects."""
    for _, key, changes in Comparison(before, after).unlisted():
        if key and is_opening(key) and changes:
            yield key, OPENING_KINDS.get(key[:2]) or "; ".join(map(describe_change, changes))
