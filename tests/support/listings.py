"""Chart repositories as records, listed in this process."""

from extensions.actions.chart_repositories import refresh_repository, register_repository
from extensions.ingest.listings import refresh_listing
from extensions.models import ChartRepository


def add_repository(user, url, name="shop", **options):
    return listed(user, register_repository(user, name=name, url=url, **options))


def listed(user, repository):
    refresh_repository(user, repository)
    refresh_listing(repository.pk)
    return ChartRepository.objects.get(pk=repository.pk)
