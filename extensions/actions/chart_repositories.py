"""Registering chart repositories. Listing one is a worker's job, so these return before it has any charts."""

from typing import TypedDict, Unpack

from django.contrib.auth.models import Group, User
from django.db import transaction

from extensions.actions.access import name_of, require_membership
from extensions.actions.errors import blaming
from extensions.actions.records import lock, save_checked
from extensions.events.recording import record_created, record_deleted, record_updated
from extensions.jobs.dispatch import make_due
from extensions.jobs.kinds import LISTINGS
from extensions.models import CatalogState, ChartRepository
from extensions.registry.urls import check_repository_url


class RepositorySettings(TypedDict, total=False):
    poll_minutes: int


@transaction.atomic
def register_repository(
    user: User, *, name: str, url: str = "", team: Group | None = None, **settings: Unpack[RepositorySettings]
) -> ChartRepository:
    require_membership(user, team)
    repository = ChartRepository(name=name, team=team, **settings)
    _set_url(repository, url)
    save_checked(repository)
    record_created(repository, name_of(user))
    _list_soon(repository)
    return repository


@transaction.atomic
def update_repository(
    user: User, repository: ChartRepository, *, url: str = "", **settings: Unpack[RepositorySettings]
) -> ChartRepository:
    """What is left out stays. So does the team, whose credentials the charts were listed with."""
    require_membership(user, repository.team)
    repository = lock(repository)
    before = repository.declaration()
    for field, value in settings.items():
        setattr(repository, field, value)
    if url and url != repository.url:
        _set_url(repository, url)
        repository.charts.all().delete()
    save_checked(repository)
    if record_updated(repository, name_of(user), before):
        _list_soon(repository)
    return repository


def refresh_repository(user: User, repository: ChartRepository) -> None:
    require_membership(user, repository.team)
    _list_soon(repository)


@transaction.atomic
def delete_repository(user: User, repository: ChartRepository) -> None:
    """No extension is affected, since each names the URL itself."""
    require_membership(user, repository.team)
    repository = lock(repository, to_delete=True)
    record_deleted(repository, name_of(user))
    repository.delete()


def _set_url(repository: ChartRepository, url: str) -> None:
    with blaming("url"):
        check_repository_url(url)
    repository.url, repository.message, repository.failures = url, "", 0
    repository.state = CatalogState.PENDING if repository.has_index else CatalogState.READY
    repository.chart_count, repository.refreshed_at = 0, None
    repository.leased_until = repository.due_at = None  # a refresh that is reading the old URL may write no more


def _list_soon(repository: ChartRepository) -> None:
    if repository.has_index:
        make_due(LISTINGS, ChartRepository.objects.filter(pk=repository.pk))
