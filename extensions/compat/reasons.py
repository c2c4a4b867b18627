"""The tables that each held one fact about every reason."""

from dataclasses import astuple
from typing import NamedTuple

from extensions.models.status import Notice, Reason, Stage, State


class Outcome(NamedTuple):
    state: State | None
    first_retry: float
    last_retry: float


NEXT_STEPS = {reason: reason.facts.next_step for reason in Reason}
OUTCOMES = {
    reason: Outcome(reason.facts.state, *astuple(reason.facts.retry)) for reason in Reason if reason != Reason.QUEUED
}
NEEDS_GRANT, NEEDS_CHANGE = OUTCOMES[Reason.PERMISSIONS_MISSING], OUTCOMES[Reason.APPLY_REJECTED]
QUIET_REASONS = tuple(reason for reason in OUTCOMES if reason.facts.notice == Notice.NONE)
REASONS = {stage: tuple(reason for reason in Reason if reason.facts.stage == stage) for stage in Stage}
