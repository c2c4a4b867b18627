"""Where an apply falls short: what the API server did not store, and the object as it should be stored.

An apply takes away only what Leastwise alone has set. What someone else or a default has set stays, even where it
clashes with the manifest.
"""

from collections.abc import Collection, Iterator
from typing import Any

from extensions.manifests.contents import pod_spec_path
from extensions.manifests.kinds import is_crd, is_stateful_set
from extensions.manifests.live.field_managers import held_paths, others_claims, writers_of
from extensions.manifests.live.foreign_fields import BLANKS, added_paths
from extensions.manifests.live.immutables import CLUSTER_IP, immutable_paths
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import ABSENT, Path, children, is_under, value_at, without
from extensions.manifests.quantities import quantity
from extensions.manifests.values import merge_patch

CONVERSION: Path = ("spec", "conversion")
ACCOUNT_FIELDS = ("serviceAccountName", "serviceAccount")  # each is the other's default
MARKS = ("labels", "annotations")

OURS_TO_SET: tuple[Path, ...] = (("metadata", "labels"), ("metadata", "annotations"))


def unwanted_paths(manifest: Manifest, live: Manifest, earlier: Manifest | None, ignored: list[Path]) -> list[Path]:
    """What must go from the live object, though an apply would succeed and leave it. `earlier` was applied before."""
    claims = others_claims(live["metadata"])
    dropped = (path for path in _dropped(earlier or {}, manifest) if writers_of(path, claims))
    paths = [*added_paths(manifest, live["metadata"], ignored), *dropped, *_outdated(manifest, live)]
    present = (path for path in paths if value_at(live, path) is not ABSENT)
    return [path for path in present if not any(is_under(path, rule) for rule in ignored)]


def leftovers(manifest: Manifest, live: Manifest, unwanted: Collection[Path] = ()) -> list[Path]:
    """The fields that the manifest does not set and that an apply would leave, without the unwanted ones."""
    ours, theirs = held_paths(live["metadata"])
    return list(_leftovers(manifest, live, ours, theirs, list(unwanted)))


def with_leftovers(manifest: Manifest, live: Manifest, kept: Collection[Path]) -> Manifest:
    merged: Manifest = _merged(manifest, live, list(kept))
    return merged


def replacing(live: Manifest, replacement: Manifest) -> list[dict[str, Any]]:
    """A JSON Patch that makes one into the other, and fails if the object has changed since it was read."""
    marks = {field: replacement["metadata"].get(field) or {} for field in MARKS}
    replacement = replacement | {"metadata": live["metadata"] | marks}
    gone = [{"op": "remove", "path": f"/{field}"} for field in live if field not in replacement]
    changed = (field for field, value in replacement.items() if field == "metadata" or value != live.get(field))
    return gone + [{"op": "add", "path": f"/{field}", "value": replacement[field]} for field in changed]


def _dropped(earlier: Any, wanted: Any) -> Iterator[Path]:
    """A mapping goes key by key, since others may have put their own beside ours. An entry of a list goes whole."""
    if earlier == wanted or earlier in BLANKS:
        return
    if (inside := children(earlier)) is None:
        yield from [()] if wanted is ABSENT else []
    elif (remaining := children({} if wanted is ABSENT else wanted)) is not None:
        for step, inner in inside.items():
            is_entry_gone = isinstance(earlier, list) and step not in remaining
            below = [()] if is_entry_gone else _dropped(inner, remaining.get(step, ABSENT))
            yield from ((step, *path) for path in below)


def _outdated(manifest: Manifest, live: Manifest) -> Iterator[Path]:
    """Values that the API server derived from a field that has gone, or that only made sense beside it."""
    if (pod := pod_spec_path(manifest)) and _account(manifest, pod) != _account(live, pod):
        yield from ((*pod, field) for field in ACCOUNT_FIELDS if value_at(manifest, (*pod, field)) is ABSENT)
    if is_crd(ObjectKey.of(manifest)):
        before, after = (value_at(crd, (*CONVERSION, "strategy")) == "Webhook" for crd in (live, manifest))
        yield from [CONVERSION] if before and not after else []


def _account(workload: Manifest, pod: Path) -> Any:
    names = (value_at(workload, (*pod, field)) for field in ACCOUNT_FIELDS)
    return next((name for name in names if name not in (ABSENT, *BLANKS)), "default")


def _leftovers(wanted: Any, found: Any, ours: list[Path], theirs: list[Path], unwanted: list[Path]) -> Iterator[Path]:
    """Each list of paths is relative to `found`."""
    is_atomic = children(found) is None or ({*ours, *theirs} == {()})
    if () in unwanted:
        return
    if wanted is not ABSENT:
        if is_atomic or children(wanted) is None:
            return
    elif ours and not theirs:
        return
    elif not unwanted and (is_atomic or not ours):
        yield ()
        return
    for step, inner in (children(found) or {}).items():
        name = step.partition("#")[0] if isinstance(found, list) else step  # entries of one name are held as one
        held = _below(ours, name, "*"), _below(theirs, name, "*")
        paths = _leftovers((children(wanted) or {}).get(step, ABSENT), inner, *held, _below(unwanted, step, name))
        yield from ((step, *path) for path in paths)


def _merged(wanted: Any, found: Any, kept: list[Path]) -> Any:
    if not kept or () in kept:
        return found if kept else wanted
    own, theirs = children(wanted) or {}, children(found) or {}
    merged = {step: _merged(own.get(step, ABSENT), theirs.get(step), _below(kept, step)) for step in own | theirs}
    merged = {step: inner for step, inner in merged.items() if inner is not ABSENT}
    return list(merged.values()) if isinstance(found, list) else merged


def _below(paths: list[Path], *steps: str) -> list[Path]:
    return [path[1:] for path in paths if path and path[0] in steps]


def unstored_paths(sent: Manifest, stored: Manifest, earlier: Manifest | None, known: Collection[Path]) -> list[Path]:
    """Those that were dropped, or still hold what `earlier` declared, or are `known` to and have not given way.

    Any other value is admission's doing, such as an image that is moved to a mirror.
    """
    paths = _unstored(sent, stored, earlier or {}, (), known)
    return [p for p in paths if p[0] not in ("metadata", "status") or any(is_under(p, own) for own in OURS_TO_SET)]


def is_met(wanted: Any, found: Any) -> bool:
    """Whether a live value is as a manifest asks, but for defaults and spelling."""
    if wanted == found or wanted is None:
        return True
    if inside := children(wanted):
        return all(is_met(inner, (children(found) or {}).get(step, ABSENT)) for step, inner in inside.items())
    if found is ABSENT or isinstance(wanted, dict):
        return not wanted  # the API server leaves out what is empty, false or zero
    if isinstance(wanted, list):
        return isinstance(found, list) and len(wanted) == len(found) and all(map(is_met, wanted, found))
    return quantity(wanted) is not None and quantity(wanted) == quantity(found)


def _unstored(sent: Any, stored: Any, earlier: Any, path: Path, known: Collection[Path]) -> Iterator[Path]:
    if is_met(sent, stored):
        return
    if (inside := children(sent)) and (found := children(stored)) is not None:
        before = children(earlier) or {}
        for step, inner in inside.items():
            yield from _unstored(inner, found.get(step, ABSENT), before.get(step, ABSENT), (*path, step), known)
    elif stored is ABSENT or path in known or (earlier not in (ABSENT, None) and is_met(earlier, stored)):
        yield path


def with_immutables_of(live: Manifest, manifest: Manifest) -> Manifest:
    """The nearest thing to the manifest that the live object could become."""
    for path in immutable_paths(live):
        is_set = value_at(live, path) is not ABSENT
        manifest = with_leftovers(manifest, live, [path]) if is_set else without(manifest, path)
    selected = value_at(live, ("spec", "selector", "matchLabels"))
    if selected is not ABSENT:
        manifest = merge_patch(manifest, {"spec": {"template": {"metadata": {"labels": selected}}}})
    return manifest


def stays_headless(live: Manifest, manifest: Manifest, ignored: list[Path]) -> bool:
    """The API server takes a Service that names no address, and silently leaves it with the `None` that it has."""
    if ObjectKey.of(live)[:2] != ("", "Service") or any(is_under(CLUSTER_IP, path) for path in ignored):
        return False
    spec = manifest.get("spec") or {}
    wants_none = "None" in (spec.get("clusterIP"), *(spec.get("clusterIPs") or ()))
    return value_at(live, CLUSTER_IP) == "None" and not wants_none and spec.get("type") != "ExternalName"


def keeps_pods(live: Manifest, manifest: Manifest) -> bool:
    """Whether a StatefulSet that is made anew can take over the running pods of this one."""

    def identity(stateful_set: Manifest) -> tuple[object, ...]:
        spec = stateful_set["spec"]
        claims = {template["metadata"]["name"] for template in spec.get("volumeClaimTemplates") or ()}
        return spec["selector"], spec.get("serviceName") or "", claims

    return is_stateful_set(ObjectKey.of(live)) and identity(live) == identity(manifest)
