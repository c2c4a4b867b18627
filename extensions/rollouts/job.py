"""One look at a set, from claiming the lease to giving it back. Rows hold all of its progress, so any look may die."""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from extensions.actions.access import SetActor
from extensions.actions.extensions import remove_extension
from extensions.actions.sets.members import REFUSALS, declare_member, fingerprint, member_candidate, refusal_in_words
from extensions.actions.sets.resolving import Target, targets_of
from extensions.errors import InputError
from extensions.events.recording import audience_of, record
from extensions.fleets.waves import SetReason, SetState, Turn
from extensions.jobs.dispatch import sweep_on_commit
from extensions.jobs.kinds import ROLLOUTS
from extensions.jobs.leases import Lease, LeaseLostError
from extensions.models import Cluster, Extension, ExtensionSet, Member, Pull
from extensions.models.database import SESSION_LOST
from extensions.models.sealed import LostKeyError
from extensions.models.sets import Unmatched
from extensions.rollouts.sources import Reading, read_sources
from extensions.rollouts.turns import announce, take_turn

log = logging.getLogger(__name__)

DECLARING_SECONDS = 20  # in one look, after which others get the worker
MOST_UNINSTALLS = 5  # at once, without a person
SOON = timedelta(seconds=1)
RESYNC = timedelta(seconds=30)
RESYNC_WHEN_READY = timedelta(seconds=Pull.POLL_SECONDS)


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
        user = SetActor.of(self.set).principal()
        members = list(self.set.members.select_related("cluster").order_by())
        targets = targets_of(user, self.set, members)
        self._store(reading := read_sources(user, self.set, targets))
        if reading.pending - reading.resolved.keys():
            self.stop(SetReason.PLANNING, "Its source is being read.")
            return
        waves = {target.member.cluster_id: target.member.wave for target in targets}
        if self.set.rolled_back_by:
            self.set.members.exclude(extension=None).update(refusal="")  # nothing is declared, so nothing is refused
        else:
            for target in targets:
                self._declare(user, target, reading.problems)
        unconfirmed = self._unmatch(user, [member for member in members if member.cluster_id not in waves], len(waves))
        with self._holding():
            self._conclude(take_turn(user, self.set, waves, unconfirmed))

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

    def _store(self, reading: Reading) -> None:
        self.again_at = timezone.now() + SOON if reading.pending else None
        if reading.resolved == self.set.resolved:
            return
        with self._holding():
            self.set.resolved = reading.resolved
            if reading.moves:
                self.set.begin_rollout()
                self.set.generation, self.set.is_automatic = self.set.generation + 1, True
                record(self.set.subject, "SourceMoved", " ".join(reading.moves), evidence=True, **audience_of(self.set))
            self.set.save(update_fields=("resolved", "generation", "is_automatic", *ExtensionSet.ROLLOUT))

    def _declare(self, user: User, target: Target, problems: Mapping[str, str]) -> None:
        member, exact = target.member, target.exact(self.set.resolved)
        is_settled = member.extension_id and not (member.refusal or member.is_pinned or member.may_go)
        if is_settled and exact and member.declared == fingerprint(exact):
            return
        if time.monotonic() - self.lease.begun > DECLARING_SECONDS and not member.refusal:
            raise StartOverError
        with self._holding(member.cluster):
            member = self.set.members.get_or_create(cluster_id=member.cluster_id)[0]
            try:
                with transaction.atomic():
                    if not exact:
                        member_candidate(user, member, target.declaration)  # which may be why nobody could read it
                        raise InputError(problems.get(target.source_key, "Its source has not been read yet."))
                    declare_member(user, member, exact, target.origin(self.set.resolved))
                member.refusal = ""
            except REFUSALS as error:
                member.refusal = refusal_in_words(error)
            member.wave, member.may_go = target.member.wave, False
            member.save()

    def _unmatch(self, user: User, members: list[Member], staying: int) -> int:
        """Uninstall them, if the set says so. Returns how many wait for a person, since it looks like a slip."""
        Member.objects.filter(pk__in=[member.pk for member in members], extension=None).delete()
        if self.set.on_unmatched != Unmatched.UNINSTALL or self.set.paused_by or self.set.rolled_back_by:
            return 0
        doomed = Extension.objects.filter(membership__in=members, deleted_at=None).select_related(
            "cluster", "membership"
        )
        unconfirmed = sum(not extension.membership.may_go for extension in doomed)
        is_much = unconfirmed > min(max(staying, 1), MOST_UNINSTALLS)
        for extension in (each for each in doomed if each.membership.may_go or not is_much):
            with self._holding(extension.cluster):
                try:
                    remove_extension(user, extension)
                except REFUSALS as error:
                    Member.objects.filter(extension=extension).update(refusal=refusal_in_words(error), may_go=True)
        return unconfirmed if is_much else 0
