"""Finding the teams that a declaration names."""

from collections.abc import Iterable

from django.contrib.auth.models import Group, User
from django.core.exceptions import ValidationError

from extensions.actions.access import require_own_teams


def own_teams_named(user: User, field: str, names: Iterable[str]) -> list[Group]:
    require_own_teams(user, names)
    return teams_named(field, names)


def teams_named(field: str, names: Iterable[str]) -> list[Group]:
    teams = list(Group.objects.filter(name__in=names))
    if missing := sorted(set(names) - {team.name for team in teams}):
        raise ValidationError({field: [f"No team is named {name}." for name in missing]})
    return teams


def own_team_named(user: User, name: str) -> Group | None:
    return own_teams_named(user, "team", [name])[0] if name else None
