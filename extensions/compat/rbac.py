"""What told the objects that open the nodes to pods, before every unlisted change counted as a gain."""

from collections.abc import Iterator, Sequence

from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.changes.comparison import Comparison
from extensions.rbac.changes.wording import describe_change
from extensions.rbac.pods import OPENING_KINDS, opens_nodes

POD_SECURITY = ("metadata", "labels", "pod-security.kubernetes.io/enforce")
LEVELS = ("restricted", "baseline", "privileged")


def node_access(before: Sequence[Manifest], after: Sequence[Manifest]) -> Iterator[tuple[ObjectKey, str]]:
    """The gains in just these objects."""
    for _, key, changes in Comparison(before, after).unlisted():
        if key and opens_nodes(key) and changes:
            yield key, OPENING_KINDS.get(key[:2]) or "; ".join(map(describe_change, changes))
