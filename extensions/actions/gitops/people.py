"""Team and User."""

from django.contrib.auth.models import Group, User
from django.db.models import QuerySet

from extensions.actions.gitops import schemas
from extensions.actions.gitops.documents import Declaration, Kind, Spec, without
from extensions.actions.people import create_team, create_user, update_team, update_user
from extensions.actions.teams import teams_named
from extensions.events.people import Person, Team, auditing, is_named_auditor
from extensions.models.base import reads_everything


class TeamKind(Kind[Group]):
    schema = schemas.TEAM

    def rows(self, user: User) -> QuerySet[Group]:
        every = Group.objects.order_by("name").prefetch_related(auditing("permissions"))
        return every if reads_everything(user) else every.none()

    def spec_of(self, user: User, row: Group) -> Spec:
        return without(Team(row).declaration(), "name")

    def create(self, user: User, declared: Declaration) -> None:
        create_team(user, declared.name, **declared.spec)

    def update(self, user: User, row: Group, declared: Declaration) -> None:
        update_team(user, row, **declared.spec)


class UserKind(Kind[User]):
    schema = schemas.USER
    lookups = {"name": "username"}

    def rows(self, user: User) -> QuerySet[User]:
        related = ("groups", auditing("user_permissions"), auditing("groups__permissions"))
        everyone = User.objects.order_by("username").prefetch_related(*related)
        return everyone if reads_everything(user) else everyone.none()

    def metadata_of(self, row: User) -> dict[str, str]:
        return {"name": row.username}

    def spec_of(self, user: User, row: User) -> Spec:
        """Staff that came with a role is not declared, or it would stay when the role is taken out of the file."""
        return Person(row).declaration() | {"is_staff": row.is_staff and not _has_role(row)}

    def create(self, user: User, declared: Declaration) -> None:
        self.update(user, create_user(user, declared.name), declared)
        declared.warnings.append("Has no password. Unless they use single sign-on, run `leastwise set-password`.")

    def update(self, user: User, row: User, declared: Declaration) -> None:
        teams, had_role = teams_named("teams", declared.spec["teams"]), _has_role(row)
        saved = update_user(user, row, teams=teams, **without(declared.spec, "teams"))
        if had_role and saved.is_staff and not _has_role(saved):
            declared.warnings.append("Has lost their role, but may still enter the admin, since is_staff is declared.")


def _has_role(user: User) -> bool:
    return user.is_superuser or is_named_auditor(user) or any(map(is_named_auditor, user.groups.all()))
