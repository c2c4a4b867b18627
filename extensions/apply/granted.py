"""An object that stands in a lock's grant. The administrator applies it, and the installer only fills in CA bundles."""

from contextlib import suppress

from extensions.apply.cluster import FencedWriter
from extensions.apply.replacement import CONVERSION, is_met
from extensions.apply.types import Action, NotGrantedError, Result, Target
from extensions.kube.errors import ConflictError
from extensions.locks.free import authority_paths
from extensions.locks.lock import stamp_of
from extensions.manifests.contents import ca_bundle_holders
from extensions.manifests.diffs import Change, changes_between
from extensions.manifests.live.field_managers import FIELD_MANAGER
from extensions.manifests.objects import Manifest
from extensions.manifests.paths import ABSENT, Path, is_under, pointer, value_at
from extensions.manifests.values import copied

# The API server adds nothing here but a subject's `apiGroup` and a Service's `port`.
_EXACT: tuple[Path, ...] = (
    *((field,) for field in ("aggregationRule", "rules", "subjects")),
    ("spec", "versions"),
    ("spec", "conversion", "webhook"),
)


def departures(manifest: Manifest, live: Manifest) -> list[Change]:
    """By comparison, since the installer may not ask by a dry run."""

    def departs(change: Change) -> bool:
        # The API server gives a null for an empty list that it does not leave out.
        path, wanted, found = change.path, change.before, ABSENT if change.after is None else change.after
        if path[0] == "rules" and manifest.get("aggregationRule"):
            return False
        if wanted is not ABSENT:
            return not is_met(wanted, found)
        return (
            found is not ABSENT
            and path[-1] not in ("apiGroup", "caBundle", "port")
            and any(is_under(path, exact) for exact in _EXACT)
        )

    return list(filter(departs, changes_between(manifest, live)))


def confirm(writer: FencedWriter, target: Target, *, dry_run: bool) -> Result:
    if not (live := writer.client.get(target.locator)):
        raise NotGrantedError(f"{target.key} stands in the grant, and does not exist.")
    if stamp_of(live["metadata"]) != target.stamp:
        raise NotGrantedError(f"{target.key} is not as this revision's grant has it.")
    filled = _filled(target.manifest, live) if authority_paths(target.key) else live
    found = (change.path for change in departures(target.manifest, filled))
    if paths := [path for path in found if not any(is_under(path, rule) for rule in target.ignored)]:
        raise NotGrantedError(f"{target.key} differs from the grant at {', '.join(map(pointer, paths[:5]))}.")
    if authority_paths(target.key) and not dry_run:
        filled = _write(writer, target, live, filled)
    return Result(target, Action.CONFIGURED, filled)


def _filled(manifest: Manifest, live: Manifest) -> Manifest:
    """With the manifest's CA bundles, and without a conversion webhook that it no longer has."""
    strategy = (*CONVERSION, "strategy")
    if value_at(live, strategy) == "Webhook" != value_at(manifest, strategy):
        return live | {"spec": live["spec"] | {"conversion": {"strategy": "None"}}}
    filled = copied(live) if ca_bundle_holders(manifest) else live
    for ours, theirs in zip(ca_bundle_holders(manifest), ca_bundle_holders(filled), strict=False):
        theirs.update({"caBundle": ours["caBundle"]} if "caBundle" in ours else {})
    return filled


def _write(writer: FencedWriter, target: Target, live: Manifest, filled: Manifest) -> Manifest:
    """Then it lets go of every field, or the administrator's next apply could not take one away."""
    if changed := [field for field in filled if filled[field] != live[field]]:
        unchanged = {"op": "add", "path": "/metadata/resourceVersion", "value": live["metadata"]["resourceVersion"]}
        writer.journal.check()
        operations = [{"op": "add", "path": f"/{field}", "value": filled[field]} for field in changed]
        live = writer.client.patch(target.locator, [unchanged, *operations])
    entries = live["metadata"].get("managedFields") or []
    if (others := [entry for entry in entries if entry.get("manager") != FIELD_MANAGER]) and others != entries:
        with suppress(ConflictError):
            return writer.client.patch_metadata(target.locator, live["metadata"], managedFields=others)
    return live
