"""Team and User."""

from django.contrib.auth.models import Group, User
from django.db.models import QuerySet

from extensions.actions.gitops import schemas
from extensions.actions.gitops.documents import Declaration, Kind, Spec, teams_named, without
from extensions.actions.people import create_team, create_user, update_team, update_user
from extensions.events.people import Person, Team, auditing
from extensions.models.base import reads_everything


class Teams(Kind[Group]):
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


class Users(Kind[User]):
    schema = schemas.USER
    lookups = {"name": "username"}

    def rows(self, user: User) -> QuerySet[User]:
        everyone = User.objects.order_by("username").prefetch_related("groups", auditing("user_permissions"))
        return everyone if reads_everything(user) else everyone.none()

    def metadata_of(self, row: User) -> dict[str, str]:
        return {"name": row.username}

    def spec_of(self, user: User, row: User) -> Spec:
        return Person(row).declaration()

    def create(self, user: User, declared: Declaration) -> None:
        self.update(user, create_user(user, declared.name), declared)
        declared.warnings.append("Has no password. Unless they use single sign-on, run `leastwise set-password`.")

    def update(self, user: User, row: User, declared: Declaration) -> None:
        update_user(user, row, teams=teams_named("teams", declared.spec["teams"]), **without(declared.spec, "teams"))
