"""Noting who changes an extension, for the approval of the revision that results."""

from collections.abc import Set

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError

from extensions.actions.access import administers
from extensions.models import Extension
from extensions.models.declaration import Effect, fields_named
from extensions.models.policies import strictest
from extensions.planning.approval import Scrutiny


def scrutinise(user: User, extension: Extension, changed: Set[str], policy_before: str) -> None:
    """`changed` names fields of the declaration. The change is judged by the policy that was in force before it."""
    account, is_member = extension.service_account, not administers(user, extension.cluster)
    floor = account.approval_floor
    if changed and "image" in extension.source:  # any edit reads the tag anew
        changed = changed | {"source"}
    if (
        is_member
        and changed & {"approval", "service_account"}
        and strictest(extension.approval, floor) != extension.approval
    ):
        raise ValidationError({"approval": f"The service account {account} demands at least {floor}."})
    effects = {field.effect for field in fields_named(changed)}
    if effects - {Effect.SETTING}:
        extension.scrutiny = Scrutiny.of(extension).tightened(
            user.username,
            strictest(policy_before, floor) if is_member else policy_before,
            by_member=is_member,
            untrusted_code=is_member and Effect.CODE in effects and not account.trusts_teams,
            from_scratch=is_member and "service_account" in changed,
        )
