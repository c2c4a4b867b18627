"""Django's users and groups, as events describe them."""

from typing import Any, NamedTuple

from django.contrib.auth.models import Group, Permission, User
from django.db.models import Prefetch

from extensions.events.recording import record_updated
from extensions.models.base import Subject
from extensions.models.history import AUDITING


def own_permissions(holder: User | Group) -> Any:
    return holder.user_permissions if isinstance(holder, User) else holder.permissions


def is_named_auditor(holder: User | Group) -> bool:
    """A user may also be an auditor through a team."""
    if (prefetched := getattr(holder, "auditing", None)) is not None:
        return bool(prefetched)
    return bool(own_permissions(holder).filter(AUDITING).exists())


def auditing(permissions: str) -> Any:
    """A prefetch of that relation, with which `is_named_auditor` makes no query."""
    return Prefetch(permissions, Permission.objects.filter(AUDITING), to_attr="auditing")


class Person(NamedTuple):
    user: User

    @property
    def subject(self) -> Subject:
        return Subject("User", self.user.username)

    def declaration(self) -> dict[str, Any]:
        plain = ("first_name", "last_name", "email", "is_active", "is_staff", "is_superuser")
        return {
            **{field: getattr(self.user, field) for field in plain},
            "auditor": is_named_auditor(self.user),
            "teams": sorted(team.name for team in self.user.groups.all()),
        }

    def record_new_password(self, actor: str) -> None:
        record_updated(self, actor, self.declaration(), also=("password",))


class Team(NamedTuple):
    group: Group

    @property
    def subject(self) -> Subject:
        return Subject("Team", self.group.name)

    def declaration(self) -> dict[str, Any]:
        return {"name": self.group.name, "auditor": is_named_auditor(self.group)}

    def members(self) -> list[str]:
        return sorted(user.username for user in self.group.user_set.all())
