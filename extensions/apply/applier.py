"""Server-side apply, and what takes over where that is not enough. A dry run takes the same way as the real write."""

from collections.abc import Callable
from contextlib import suppress

from extensions.apply.cluster import FencedWriter
from extensions.apply.deletion import delete, lingering
from extensions.apply.granted import confirm
from extensions.apply.recreation import create, recreate
from extensions.apply.replacement import leftovers, replacing, stays_headless, unwanted_paths, with_leftovers
from extensions.apply.types import OBJECT_ERRORS, Action, PendingError, Result, Target
from extensions.kube.discovery import Locator
from extensions.kube.errors import ConflictError, ImmutableError, InvalidError
from extensions.manifests.contents import pod_spec_path
from extensions.manifests.kinds import is_volume
from extensions.manifests.live.field_managers import in_version, others_claims, without_own_updates
from extensions.manifests.live.foreign_fields import blank_paths, with_filled_blanks, yielding
from extensions.manifests.live.immutables import may_be_recreated
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import Path, is_under
from extensions.manifests.schemas.builtin import structs

CONFLICTS_TO_BEAR = 5
NEVER_SACRIFICED = ("metadata", "status", "data", "binaryData")


class Applier(FencedWriter):
    """It takes one object at a time. `batch` has it take several at once."""

    def apply(self, target: Target, *, dry_run: bool = False) -> Result:
        try:
            result = self._write(target, dry_run=dry_run)
        except OBJECT_ERRORS as error:
            return Result(target, Action.FAILED, error=error)
        if not dry_run:
            self.cache.remember(target.locator, result.live["metadata"])
        return result

    def delete(self, key: ObjectKey, locator: Locator) -> str:
        """Ask for the deletion, and say what still holds the object, if anything does."""
        return delete(self, key, locator)

    def merges(self, target: Target) -> bool:
        """Whether the write must go by the whole live object and by `last_applied`. Most need neither."""
        if not (metadata := self.cache.get(target.locator)):
            return False
        has_derived_fields = target.key.kind == "Service" or is_volume(target.key) or pod_spec_path(target.manifest)
        return bool(target.ignored or has_derived_fields or blank_paths(target.manifest) or others_claims(metadata))

    def _write(self, target: Target, *, dry_run: bool) -> Result:
        checked = self._uid(target)
        for _ in range(CONFLICTS_TO_BEAR):
            with suppress(ConflictError):  # usually a controller, writing the object's status
                return self._write_if_unchanged(target, dry_run=dry_run)
            self.cache.forget(target.locator)
            if self._uid(target) not in (checked, None):
                raise PendingError(f"{target.key} has just been created by someone else.")
        return self._write_if_unchanged(target, dry_run=dry_run)

    def _write_if_unchanged(self, target: Target, *, dry_run: bool) -> Result:
        if target.stamp:
            return confirm(self, target, dry_run=dry_run)
        if not (metadata := self.cache.get(target.locator)):
            return create(self, target, dry_run=dry_run)
        if "deletionTimestamp" in metadata and self.journal.predecessor(target.key):
            raise PendingError(lingering(target.key, metadata))
        try:
            return self._update(target, dry_run=dry_run)
        except ImmutableError:
            if not may_be_recreated(target.manifest):
                raise
        return recreate(self, target, self._read(target), dry_run=dry_run)

    def _update(self, target: Target, *, dry_run: bool) -> Result:
        wanted, unwanted = target.manifest, []
        if self.merges(target):
            live = self._read(target)
            if stays_headless(live, target.manifest, target.ignored):
                raise ImmutableError("A headless Service cannot be given an address.", ("spec.clusterIP",))
            wanted = with_filled_blanks(yielding(target.manifest, live, target.ignored), live, target.last_applied)
            unwanted = unwanted_paths(target.manifest, live, target.last_applied, target.ignored)
        if not unwanted:
            try:
                return Result(target, Action.CONFIGURED, self.apply_fenced(target.locator, wanted, dry_run=dry_run))
            except InvalidError:
                if is_volume(target.key):
                    raise
        return self._replace(target, wanted, unwanted, dry_run=dry_run)

    def _replace(self, target: Target, wanted: Manifest, unwanted: list[Path], *, dry_run: bool) -> Result:
        """Store the manifest outright, along with all that others have set and that does not clash with it."""
        live = self._read(target)
        if not any(structs(wanted)):
            live["metadata"] = in_version(live["metadata"], wanted["apiVersion"])
        remaining = leftovers(wanted, live, unwanted)

        def send(dropped: list[Path], *, dry_run: bool = True) -> Manifest:
            replacement = with_leftovers(wanted, live, [path for path in remaining if path not in dropped])
            return self.client.patch(target.locator, replacing(live, replacement), dry_run=dry_run)

        def is_enough(dropped: list[Path]) -> bool:
            with suppress(InvalidError, ImmutableError):
                return bool(send(dropped))
            return False

        dropped: list[Path] = []
        try:
            rehearsed = send(dropped)
        except InvalidError:
            kept = [*((field,) for field in NEVER_SACRIFICED), *target.ignored]
            rehearsed = send(dropped := [path for path in remaining if not any(is_under(path, rule) for rule in kept)])
            dropped = dropped if dry_run else _fewest(dropped, [], is_enough)
        if dry_run:
            return Result(target, Action.CONFIGURED, rehearsed, dropped)
        self.journal.check()
        uid = send(dropped, dry_run=False)["metadata"]["uid"]
        if dropped:
            self.journal.dropped(target.key, dropped)
        return Result(target, Action.CONFIGURED, self._own_fields(target.locator, wanted, uid), dropped)

    def _own_fields(self, locator: Locator, wanted: Manifest, uid: str) -> Manifest:
        """This changes no value. It only makes the fields ours, which they must be alone for a later apply to drop."""
        applied = self.client.apply(locator, wanted | {"metadata": wanted["metadata"] | {"uid": uid}})
        self.cache.remember(locator, metadata := applied["metadata"])
        with suppress(ConflictError):
            return self.client.patch_metadata(locator, metadata, managedFields=without_own_updates(metadata))
        return applied

    def _read(self, target: Target) -> Manifest:
        """The whole object, in the version whose metadata has been judged."""
        live, judged = self.client.get(target.locator), self.cache.get(target.locator) or {}
        if not live or live["metadata"]["resourceVersion"] != judged.get("resourceVersion"):
            raise ConflictError(f"{target.key} keeps changing.")
        return live

    def _uid(self, target: Target) -> str | None:
        return (self.cache.get(target.locator) or {}).get("uid")


def _fewest(paths: list[Path], besides: list[Path], is_enough: Callable[[list[Path]], bool]) -> list[Path]:
    """Those of `paths` that must go if `besides` go, found by halving. All of them together are known to suffice."""
    if len(paths) <= 1:
        return paths
    first, second = paths[: len(paths) // 2], paths[len(paths) // 2 :]
    first = [] if is_enough(besides + second) else _fewest(first, besides + second, is_enough)
    return first + ([] if first and is_enough(besides + first) else _fewest(second, besides + first, is_enough))
