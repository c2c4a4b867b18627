"""What a thief of Leastwise's credentials could do as one account: now, without locks, and with them."""

from collections.abc import Collection, Sequence
from typing import Any

from extensions.locks.policy import Place
from extensions.locks.review import thief_risks
from extensions.models import Extension, Revision
from extensions.planning.locks import LockReport, LockState, installation_of, lock_of, lock_status
from extensions.rbac.needs import looking_up, needs_of
from extensions.rbac.risks import Risk, amounts_to_admin, permission_risks
from extensions.rbac.rules import Permission

CASES = {"now": "Now", "unlocked": "Without locks", "locked": "With every extension locked"}


def present_risks(extensions: Sequence[Extension], held: Collection[Permission]) -> list[Risk]:
    """A right to write counts for what the locks that are in force leave of it."""
    guarding = {
        extension: revision
        for extension, revision in _revisions(extensions).items()
        if lock_status(extension).state in (LockState.LOCKED, LockState.OPEN)
    }
    guarded = [Place(*place) for extension in guarding for place in LockReport.of(extension).places]
    return thief_risks([lock_of(*pair) for pair in guarding.items()], held, guarded)


def theft_of(extensions: Sequence[Extension], now: list[Risk], spare: Collection[Permission]) -> dict[str, Any]:
    """The `spare` rights are in every case, since no lock takes them away."""
    revisions = _revisions(extensions)
    delegated = {
        need.permission
        for extension, revision in revisions.items()
        for need in needs_of(revision.manifests, revision.kinds, installation_of(extension))
        | looking_up(revision.reads, revision.manifests)
    }
    locks = [lock_of(*pair) for pair in revisions.items()]
    under_locks = {need.permission for lock in locks for need in lock.needs}
    cases = (now, permission_risks({*delegated, *spare}), thief_risks(locks, {*under_locks, *spare}))
    obstacles = [refusal for lock in locks for refusal in lock.refusals]
    return {case: _outline(risks) for case, risks in zip(CASES, cases, strict=True)} | {"obstacles": obstacles[:10]}


def cases_of(theft: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """Each with its heading. A survey that an earlier release made has none."""
    return [(heading, theft[case]) for case, heading in CASES.items() if case in theft]


def _revisions(extensions: Sequence[Extension]) -> dict[Extension, Revision]:
    return {each: revision for each in extensions if (revision := each.applied_revision or each.target_revision)}


def _outline(risks: list[Risk]) -> dict[str, Any]:
    outlined = [{"code": risk.code, "severity": risk.severity.value, "title": risk.title} for risk in risks]
    return {"amounts_to_admin": amounts_to_admin(risks), "risks": outlined}
