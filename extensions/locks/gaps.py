"""Ways to the operator's rights that a lock leaves open. A free field is one unless it is known to be harmless."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from extensions.locks.free import Freedom, FreeField
from extensions.manifests.contents import pod_spec_path
from extensions.manifests.kinds import is_built_in
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import Path, is_under, pointer

_MARKS: tuple[Path, ...] = (("metadata", "annotations", "*"), ("metadata", "labels", "*"))
_CONTAINERS = ("containers", "initContainers")
# Below a pod's spec. These say where it runs, and not what.
_PLACEMENT: tuple[Path, ...] = (
    *((name,) for name in ("affinity", "nodeSelector", "tolerations", "topologySpreadConstraints")),
    *((name,) for name in ("imagePullSecrets", "priority", "priorityClassName", "terminationGracePeriodSeconds")),
    *((containers, "*", name) for containers in _CONTAINERS for name in ("imagePullPolicy", "resources")),
)
# Nobody knows what the fields of a custom resource do, so their names have to tell.
_SOUNDS_LIKE_CODE = re.compile(
    "account|args|command|container|image|patch|script|secret|template|volume", re.IGNORECASE
)


def gaps_in(pinned: Mapping[ObjectKey, Sequence[Manifest]], free: Iterable[FreeField]) -> Iterator[str]:
    for key, same in pinned.items():
        if key[:2] == ("", "Secret") and any(
            each.get("type") == "kubernetes.io/service-account-token" for each in same
        ):
            yield f"{key} holds the token of a ServiceAccount, and the installer may read it."
    for freedom, key, path in free:
        pod = pod_spec_path(pinned[key][0])
        if freedom is Freedom.GENERATED_TEXT:
            yield f"{key}: the chart generates a part of {pointer(path)}, so all of that text is free."
        elif freedom is Freedom.GENERATED and pod and is_under(path, pod) and not _names_one_value(path, pod):
            yield f"{key}: the chart generates {pointer(path)}, which decides what runs."
        elif freedom is Freedom.DECLARED and not _is_harmless(key, path, pod):
            yield f"{key}: free_paths names {pointer(path)}, which may decide what runs or what it can reach."


def _is_harmless(key: ObjectKey, path: Path, pod: Path | None) -> bool:
    if _names_one_value(path, pod) or (pod and any(is_under(path, (*pod, *inside)) for inside in _PLACEMENT)):
        return True
    is_a_detail = path[0] == "spec" and len(path) > 1 and "*" not in (path[1], path[-1])
    return not is_built_in(key.group) and is_a_detail and not any(map(_SOUNDS_LIKE_CODE.search, path))


def _names_one_value(path: Path, pod: Path | None) -> bool:
    """One label, annotation, key or variable, which an administrator can judge by its name."""
    holders: list[Path] = [*_MARKS, ("data", "*")]
    if pod:
        holders += [(*pod[:-1], *marks) for marks in _MARKS]
        holders += [(*pod, containers, "*", "env", "*") for containers in _CONTAINERS]
    return any(is_under(path, holder) and path[len(holder) - 1] != "*" for holder in holders)
