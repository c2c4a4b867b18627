"""Chart repositories and the charts that they list. They are only for browsing: an extension names the URL itself."""

from typing import Any, Self
from urllib.parse import urlsplit

from django.contrib.auth.models import Group, User
from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models import Q

from extensions.models.base import Record, Subject, reads_everything, validate_label
from extensions.models.catalogs import MINUTES_IN_A_YEAR, CatalogState
from extensions.models.fields import ForeignJSONField, ForeignTextField
from extensions.models.jobs import Job
from extensions.models.registries import RegistryCredential, RegistryCredentialQuerySet
from extensions.registry.urls import OCI

POLL_MINUTES = 60
MOST_VERSIONS = 50  # of one chart. Any older one can still be named.


class ChartRepositoryQuerySet(models.QuerySet["ChartRepository"]):
    def managed_by(self, user: User) -> Self:
        return self if user.is_superuser else self.filter(team__in=user.groups.all())

    def visible_to(self, user: User) -> Self:
        return self if reads_everything(user) else self.filter(Q(team=None) | Q(team__in=user.groups.all()))


class ChartRepository(Record, Job):
    LANE_FIELDS = ("url",)

    name = models.CharField(max_length=63, unique=True, validators=[validate_label])
    url = models.CharField(max_length=1000, help_text="Where its `index.yaml` is, or `oci://HOST/PATH`.")
    team = models.ForeignKey(
        Group,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="chart_repositories",
        help_text="Only this team sees it. With no team, everybody does.",
    )
    poll_minutes = models.PositiveIntegerField(
        default=POLL_MINUTES,
        validators=[MaxValueValidator(MINUTES_IN_A_YEAR)],
        help_text="With 0, it is read on request only.",
    )

    # Written by refreshes, under the lease.
    state = models.TextField(choices=CatalogState, default=CatalogState.PENDING)
    message = ForeignTextField(blank=True)
    chart_count = models.PositiveIntegerField(default=0)
    refreshed_at = models.DateTimeField(null=True, blank=True, help_text="When its index was last read.")

    objects = ChartRepositoryQuerySet.as_manager()

    class Meta:
        ordering = ("name",)
        verbose_name_plural = "chart repositories"

    def __str__(self) -> str:
        return self.name

    @property
    def subject(self) -> Subject:
        return Subject("ChartRepository", self.name)

    @property
    def has_index(self) -> bool:
        return not self.url.startswith(OCI)

    @property
    def lane(self) -> str:
        return urlsplit(self.url).netloc.lower()

    def declaration(self) -> dict[str, Any]:
        return {"url": self.url, "team": self.team.name if self.team else None, "poll_minutes": self.poll_minutes}

    def credentials(self) -> RegistryCredentialQuerySet:
        """Its team's or, with no team, those that have none."""
        return RegistryCredential.objects.filter(team=self.team_id)


class ListedChartQuerySet(models.QuerySet["ListedChart"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(repository__in=ChartRepository.objects.visible_to(user))

    def matching(self, words: str) -> Self:
        wanted = words.replace("\0", " ").split()
        return self.filter(*(Q(name__icontains=word) | Q(description__icontains=word) for word in wanted))


class ListedChart(models.Model):
    """A chart as its repository's index describes its newest version."""

    repository = models.ForeignKey(ChartRepository, models.CASCADE, related_name="charts")
    name = ForeignTextField()
    description = ForeignTextField(blank=True)
    version = ForeignTextField(help_text="The newest release or, with none, the newest prerelease.")
    app_version = ForeignTextField(blank=True)
    deprecated = models.BooleanField(default=False)
    versions = ForeignJSONField(default=list)

    objects = ListedChartQuerySet.as_manager()

    class Meta:
        ordering = ("name", "repository__name")
        constraints = (models.UniqueConstraint(fields=("repository", "name"), name="one_chart_per_name"),)
        verbose_name = "chart"

    def __str__(self) -> str:
        return self.name

    def source(self, version: str = "") -> dict[str, str]:
        """As an extension declares it."""
        return {"chart": self.name, "repository": self.repository.url} | ({"version": version} if version else {})
