"""ChartRepository."""

from django.contrib.auth.models import User
from django.db.models import QuerySet

from extensions.actions.chart_repositories import delete_repository, register_repository, update_repository
from extensions.actions.gitops.connections import keep_team
from extensions.actions.gitops.documents import Declaration, Kind, Spec, without
from extensions.actions.gitops.schemas import BLANK, GIVEN, NUMBER
from extensions.actions.teams import own_team_named
from extensions.manifests.schemas import fields
from extensions.models import ChartRepository
from extensions.models.charts import POLL_MINUTES


class ChartRepositoryKind(Kind[ChartRepository]):
    schema = fields("url", url=GIVEN, team=BLANK, poll_minutes=NUMBER | {"default": POLL_MINUTES})

    def rows(self, user: User) -> QuerySet[ChartRepository]:
        return ChartRepository.objects.visible_to(user).select_related("team")

    def spec_of(self, user: User, row: ChartRepository) -> Spec:
        return row.declaration() | {"team": row.team.name if row.team else ""}

    def create(self, user: User, declared: Declaration) -> None:
        values: Spec = declared.spec | {"team": own_team_named(user, declared.spec["team"])}
        register_repository(user, name=declared.name, **values)

    def update(self, user: User, row: ChartRepository, declared: Declaration) -> None:
        keep_team(row.team, declared)
        update_repository(user, row, **without(declared.spec, "team"))

    def delete(self, user: User, row: ChartRepository) -> None:
        delete_repository(user, row)
