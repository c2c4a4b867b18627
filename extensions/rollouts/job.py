"""One look at a set, from claiming the lease to giving it back. Rows hold all of its progress, so any look may die."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from extensions.actions.access import SetActor
from extensions.actions.extensions import remove_extension
from extensions.actions.sets.members import REFUSALS, declare_member, fingerprint, member_candidate, refusal_in_words
from extensions.actions.sets.resolving import Target, by_source, resolve, targets_of
from extensions.events.recording import audience_of, record
from extensions.fleets.waves import SetReason, SetState, Turn
from extensions.jobs.dispatch import sweep_on_commit
from extensions.jobs.kinds import ROLLOUTS
from extensions.jobs.leases import Lease, LeaseLostError
from extensions.models import Cluster, Extension, ExtensionSet, Member, Pull, Reason
from extensions.models.database import SESSION_LOST
from extensions.models.sealed import LostKeyError
from extensions.models.sets import Unmatched
from extensions.models.status import Halt
from extensions.rollouts.turns import announce, take_turn
from extensions.sources import source_of
from extensions.sources.pulls import last_poll

log = logging.getLogger(__name__)

DECLARING_SECONDS = 20  # in one look, after which others get the worker
SOON = timedelta(seconds=1)
RESYNC = timedelta(seconds=30)
RESYNC_WHEN_READY = timedelta(seconds=Pull.POLL_SECONDS)
# A newer version does not cut into a rollout, or a busy source could keep it from ever ending.
FOLLOWING = (SetReason.COMPLETE, SetReason.INCOMPLETE, SetReason.FAILED, SetReason.BLOCKED)


class StartOverError(Exception):
    """What this look has read is out of date, or its time is up."""


def roll_out(set_id: int) -> None:
    """Take one look, if the set is due and no other worker has it."""
    if not (lease := ROLLOUTS.claim(set_id)):
        return
    with lease.running():
        try:
            _attempt(lease)
        except StartOverError:
            lease.release(timedelta())
    sweep_on_commit(ROLLOUTS)  # a member may have moved meanwhile


def _attempt(lease: Lease[ExtensionSet]) -> None:
    look = Look(lease)
    try:
        look.advance()
    except (StartOverError, LeaseLostError, *SESSION_LOST):
        raise
    except LostKeyError as error:
        look.stop(SetReason.INTERNAL_ERROR, str(error))
    except Exception as error:
        log.exception("A rollout failed.")
        look.stop(SetReason.INTERNAL_ERROR, f"The rollout met an unexpected {type(error).__name__}.")


class Look:
    def __init__(self, lease: Lease[ExtensionSet]) -> None:
        self.lease, self.set = lease, lease.read("author", "team")
        self.again_at: datetime | None = None

    def advance(self) -> None:
        if lapse := SetActor.of(self.set).refusal() if self.set.author else "Its author no longer exists.":
            self.set.members.update(refusal=lapse)
            self.stop(SetReason.AUTHOR_LAPSED, lapse)
            return
        self.user = SetActor.of(self.set).principal()
        members = list(self.set.members.select_related("cluster").order_by())
        targets = targets_of(self.user, self.set, members)
        try:
            self._resolve(targets)
        except Halt as halt:
            is_pending = halt.reason == Reason.SOURCE_PENDING
            self.stop(SetReason.PLANNING if is_pending else SetReason.SOURCE_UNAVAILABLE, halt.message)
            return
        waves = {target.member.cluster_id: target.member.wave for target in targets}
        for member in members:
            if member.cluster_id not in waves:
                self._unmatch(member)
        for target in () if self.set.rolled_back_by else targets:
            self._declare(target)
        with self._holding():
            self._conclude(take_turn(self.user, self.set, waves))

    def stop(self, reason: SetReason, message: str) -> None:
        with self._holding():
            self._conclude(Turn(reason, message))

    def _conclude(self, turn: Turn) -> None:
        announce(self.set, turn)
        is_ready, now = turn.reason.state == SetState.READY, timezone.now()
        waits = (moment - now for moment in (turn.again_at, self.again_at) if moment)
        self.lease.release(
            min([RESYNC_WHEN_READY if is_ready else RESYNC, *waits]),
            reason=turn.reason,
            message=turn.message,
            wave=turn.wave,
            has_ended=self.set.has_ended or is_ready,
            shown=self.set.shown,
            generation=self.set.generation,
            observed_generation=self.set.generation,
        )

    @contextmanager
    def _holding(self, cluster: Cluster | None = None) -> Iterator[None]:
        """A transaction in which the set is as it was read. A cluster is locked first, as `apply` does it."""
        with transaction.atomic():
            clusters = Cluster.objects.select_for_update(no_key=True)
            if cluster and not clusters.filter(pk=cluster.pk, labels=cluster.labels).exists():
                raise StartOverError
            with self.lease.holding() as current:
                if current.updated_at != self.set.updated_at:
                    raise StartOverError
                yield

    def _resolve(self, targets: list[Target]) -> None:
        """It raises a `Halt` while a source has never been read."""
        resolved, moves = {}, []
        for key, alike in by_source(targets).items():
            known = self.set.resolved.get(key)
            if found := self._read(alike, known):
                source = source_of(found["source"])
                if known and (
                    found["digest"] == known["digest"] or not source.may_follow(known["version"], found["version"])
                ):
                    found = known | {"read_at": found["read_at"]}
                elif known:
                    moves.append(f"Its source has moved from {known['version']} to {found['version']}.")
            if found or known:
                resolved[key] = found or known
        if resolved == self.set.resolved:
            return
        with self._holding():
            self.set.resolved = resolved
            if moves:
                self.set.begin_rollout()
                self.set.generation, self.set.is_automatic = self.set.generation + 1, True
                record(self.set.subject, "SourceMoved", " ".join(moves), evidence=True, **audience_of(self.set))
            self.set.save(update_fields=("resolved", "generation", "is_automatic", *ExtensionSet.ROLLOUT))

    def _read(self, alike: list[Target], known: dict[str, Any] | None) -> dict[str, Any] | None:
        if known:
            is_stale = known["follows"] and datetime.fromisoformat(known["read_at"]) <= last_poll()
            if not is_stale or self.set.reason not in FOLLOWING:
                return None
        try:
            return resolve(self.user, alike, last_poll() if known else self.set.updated_at)
        except Halt as halt:
            if halt.reason == Reason.SOURCE_PENDING:
                self.again_at = timezone.now() + SOON
            if not known:
                raise
            return None

    def _declare(self, target: Target) -> None:
        member, exact = target.member, target.exact(self.set.resolved)
        is_settled = member.extension_id and not member.refusal and not member.is_pinned
        if is_settled and exact and member.declared == fingerprint(exact):
            return
        if time.monotonic() - self.lease.begun > DECLARING_SECONDS and not member.refusal:
            raise StartOverError
        with self._holding(member.cluster):
            member = self.set.members.get_or_create(cluster_id=member.cluster_id)[0]
            try:
                with transaction.atomic():
                    if exact:
                        declare_member(self.user, member, exact, target.declaration["source"])
                    else:  # nobody could read its source, and this says why
                        member_candidate(self.user, member, target.declaration)
                member.refusal = ""
            except REFUSALS as error:
                member.refusal = refusal_in_words(error)
            member.wave = target.member.wave
            member.save()

    def _unmatch(self, member: Member) -> None:
        if not member.extension_id:
            Member.objects.filter(pk=member.pk).delete()
        is_stopped = self.set.paused_by or self.set.rolled_back_by
        if self.set.on_unmatched == Unmatched.UNINSTALL and not is_stopped and not self.set.selects(member.cluster):
            for extension in Extension.objects.filter(pk=member.extension_id or 0, deleted_at=None):
                with self._holding(member.cluster), suppress(*REFUSALS):
                    remove_extension(self.user, extension)
