"""What a chart's annotations say of an object: when it runs as a hook, and when it is deleted."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from extensions.manifests.kinds import is_crd
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.phases import phase_of

EVENTS = "helm.sh/hook"
WEIGHT = "helm.sh/hook-weight"
DELETE_POLICY = "helm.sh/hook-delete-policy"
RESOURCE_POLICY = "helm.sh/resource-policy"
RUN_ANNOTATION = "leastwise.io/hook-run"
TTL = "ttlSecondsAfterFinished"


class DeletePolicy(StrEnum):
    BEFORE_CREATION = "before-hook-creation"
    SUCCEEDED = "hook-succeeded"
    FAILED = "hook-failed"


class Hook(NamedTuple):
    manifest: Manifest
    events: tuple[str, ...]  # such as pre-install
    weight: int
    delete_policies: tuple[str, ...]

    @property
    def key(self) -> ObjectKey:
        return ObjectKey.of(self.manifest)

    def runs_on(self, action: str) -> bool:
        return f"pre-{action}" in self.events or f"post-{action}" in self.events


def is_awaited(key: ObjectKey) -> bool:
    """Whether such a hook runs to an end. Any other is done once it exists."""
    return key[:2] in (("batch", "Job"), ("", "Pod"))


def events_of(manifest: Manifest) -> tuple[str, ...]:
    """A CRD has none: it holds users' data, so it is kept and upgraded like any other."""
    return () if is_crd(ObjectKey.of(manifest)) else _words(manifest, EVENTS)


def is_hook(manifest: Manifest) -> bool:
    return bool(events_of(manifest))


def hooks_in(manifests: Iterable[Manifest]) -> list[Hook]:
    """In Helm's order: by weight, then name, then kind."""
    hooks = (
        Hook(manifest, events, _weight(manifest), _words(manifest, DELETE_POLICY) or (DeletePolicy.BEFORE_CREATION,))
        for manifest in manifests
        if (events := events_of(manifest))
    )
    return sorted(hooks, key=lambda hook: (hook.weight, hook.key.name, phase_of(*hook.key[:2])))


def variants(manifests: Sequence[Manifest]) -> list[Sequence[Manifest]]:
    """Sets with each key once, which between them hold every object. Only hooks can share a key."""
    by_key: dict[ObjectKey, list[Manifest]] = {}
    for manifest in manifests:
        by_key.setdefault(ObjectKey.of(manifest), []).append(manifest)
    if len(by_key) == len(manifests):
        return [manifests]
    turns = range(max(map(len, by_key.values())))
    return [[same[min(turn, len(same) - 1)] for same in by_key.values()] for turn in turns]


def asks_to_be_kept(manifest: Manifest) -> bool:
    return _words(manifest, RESOURCE_POLICY) == ("keep",)


def _weight(manifest: Manifest) -> int:
    text = "".join(_words(manifest, WEIGHT))
    return int(text) if re.fullmatch(r"[-+]?[0-9]{1,18}", text) else 0


def _words(manifest: Manifest, annotation: str) -> tuple[str, ...]:
    text = (manifest["metadata"].get("annotations") or {}).get(annotation) or ""
    return tuple(filter(None, (word.strip().lower() for word in text.split(","))))
