"""Writing objects that need not wait for each other, and keeping each result in the inventory."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from extensions.apply.applier import Applier
from extensions.apply.batch import run_batch
from extensions.apply.types import OBJECT_ERRORS, Action, Failure, PendingError, Result, Target
from extensions.events.recording import record
from extensions.kube.errors import RejectedError
from extensions.manifests.kinds import is_stateful_set
from extensions.manifests.live.field_managers import own_fields_digest
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import pointer
from extensions.manifests.phases import batch_of
from extensions.models import Drift, InventoryItem
from extensions.reconcile.context import Pass
from extensions.reconcile.desired import last_applied
from extensions.reconcile.drift import note_repaired
from extensions.reconcile.inventory import applier_for, recording_all, target_for
from extensions.reconcile.observe import assess

Failures = dict[ObjectKey, Failure]


class Write(NamedTuple):
    item: InventoryItem
    manifest: Manifest
    digest: str
    drift: Drift | None = None  # which it repairs


def write_all(run: Pass, writes: Sequence[Write]) -> Failures:
    """The writes are of one phase, and the failures in their order. Those that the pass has no time for fail as one."""
    failures: Failures = {}
    for _, grouped in groupby(writes, lambda write: batch_of(write.item.key)):
        batch = list(grouped)
        failed = _Batch(run, batch).write()
        # A neighbour may have let go of what one was refused, such as a node port, a moment too late.
        while len(failed) < len(batch) and (refused := _refused(batch, failed)):
            batch, failures = refused, failures | failed
            for write in batch:
                del failures[write.item.key]
            failed = _Batch(run, batch).write()
        failures |= failed
    return {write.item.key: failures[write.item.key] for write in writes if write.item.key in failures}


def written_next(left: Sequence[ObjectKey]) -> str:
    return f"{len(left):,} objects, from {left[0]} on, are written next."


def _refused(batch: list[Write], failed: Failures) -> list[Write]:
    return [write for write in batch if isinstance(failed.get(write.item.key), RejectedError)]


class _Batch:
    def __init__(self, run: Pass, writes: list[Write]) -> None:
        self._run = run
        self._unanswered = {write.item.key: write for write in writes}
        self._failures: Failures = {}
        self._has_written = False

    def write(self) -> Failures:
        run_batch(applier_for(self._run), Applier.apply, self._targets(), self._store)
        if self._has_written and (left := list(self._unanswered)):  # otherwise its failures say what comes next
            self._failures[left[0]] = PendingError(self._run.to_be_continued(written_next(left)).message)
        return self._failures

    def _targets(self) -> Iterator[Target]:
        for item, manifest, digest, _ in self._run.in_time(list(self._unanswered.values())):
            try:
                earlier = last_applied(self._run, item) if item.applied_digest != digest else None
            except OBJECT_ERRORS as error:
                self._failures[self._unanswered.pop(item.key).item.key] = error
            else:
                yield target_for(self._run, item.locator, manifest, earlier)

    def _store(self, results: list[Result]) -> None:
        run, written = self._run, []
        for result in results:
            write = self._unanswered.pop(result.target.key)
            if error := result.error or self._note(write, result):
                self._failures[write.item.key] = error
            else:
                written.append((write, result.action))
        if not written:
            return
        created = {write.item: "" if action is Action.CONFIGURED else write.item.uid for write, action in written}
        with recording_all(run, created):
            for (item, _, _, drift), action in written:
                item.save()
                if action is Action.RECREATED:
                    claims = " The volume claims that it has stay as they are." if is_stateful_set(item.key) else ""
                    message = f"{item} is recreated, because a field that cannot change has to.{claims}"
                    record(run.extension.subject, "Recreated", message)
                if drift:
                    note_repaired(run, drift)
        self._has_written = True

    def _note(self, write: Write, result: Result) -> Failure | None:
        """On the item, which is not saved yet."""
        item, metadata = write.item, result.live["metadata"]
        try:
            item.health, item.health_message = assess(self._run, result.target.manifest, result.live)
        except OBJECT_ERRORS as error:  # a claim's health takes a read
            return error
        item.unstored_fields = [pointer(path) for path in result.unstored]
        item.applied_digest, item.fields_digest = write.digest, own_fields_digest(metadata)
        item.uid, item.resource_version = metadata["uid"], metadata["resourceVersion"]
        item.verified_version, item.sealed_predecessor = item.resource_version, ""
        return None
