"""Whether a revision must wait for a person, and why."""

from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from extensions.models import Approval, Extension
from extensions.models.policies import strictest


@dataclass(frozen=True)
class UnapprovedChanges:
    """Who has changed an extension since a revision was last let through.

    It only tightens until then, so that no later edit, even an administrator's, carries an earlier one past approval.
    """

    authors: tuple[str, ...] = ()
    policy: str = Approval.NEVER.value
    by_member: bool = False
    untrusted_code: bool = False
    from_scratch: bool = False  # a member moved it to another account, whose approvers have seen nothing of it

    @classmethod
    def of(cls, extension: Extension) -> Self:
        return cls(**extension.scrutiny | {"authors": tuple(extension.scrutiny.get("authors", ()))})

    def tightened(self, author: str, policy: str, **flags: bool) -> dict[str, Any]:
        raised = {flag: True for flag, is_set in flags.items() if is_set}
        authors = tuple(sorted({*self.authors, author}))
        return asdict(replace(self, authors=authors, policy=strictest(self.policy, policy))) | raised


def is_emergency_rollback(extension: Extension) -> bool:
    """Under another account, nobody here approved that revision."""
    pinned = extension.pinned_revision
    return bool(pinned and extension.pinned_to_previous and pinned.service_account == str(extension.service_account))


def grounds_for_waiting(extension: Extension, *, gains_rights: bool) -> list[str]:
    """Empty where the revision may go ahead."""
    if is_emergency_rollback(extension):
        return []  # it ran until a moment ago, and going back must work in an emergency
    changes = UnapprovedChanges.of(extension)
    policy = changes.policy if changes.authors else extension.approval
    administrators_first = changes.authors and not changes.by_member and not extension.applied_revision
    grounds = {
        "The approval policy is always.": policy == Approval.ALWAYS,
        "It gains rights.": gains_rights and policy != Approval.NEVER and not administrators_first,
        "A team member changed the code or its configuration, which inherits the operator's rights.": (
            changes.untrusted_code
        ),
    }
    return [ground for ground, holds in grounds.items() if holds]
