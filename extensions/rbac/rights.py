"""Everything that one set of objects hands out and another does not."""

from collections.abc import Sequence
from typing import NamedTuple

from extensions.manifests.objects import Manifest
from extensions.rbac.holdings import Holder, Holding, Holdings
from extensions.rbac.interceptions import Interception, interceptions
from extensions.rbac.pods import PodRights, pod_rights, pod_rights_beyond


class Rights(NamedTuple):
    holdings: dict[Holder, Holding]
    interceptions: list[Interception]
    pods: PodRights


def rights_beyond(before: Sequence[Manifest], after: Sequence[Manifest]) -> Rights:
    intercepted = interceptions(before)
    return Rights(
        Holdings(after).beyond(Holdings(before)),
        [gained for found in interceptions(after) if (gained := found.beyond(intercepted)).requests],
        pod_rights_beyond(pod_rights(before), pod_rights(after)),
    )
