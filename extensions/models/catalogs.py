"""Catalogs and their content. A refresh writes a new generation of rows, and then switches to it."""

from functools import cached_property
from typing import Any, NamedTuple, Self
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.contrib.postgres.indexes import GinIndex
from django.core.validators import MaxValueValidator
from django.db import models
from django.db.models import F, Q

from extensions.bundles.model import Api
from extensions.catalogs.model import Package
from extensions.models.base import Record, Subject, validate_label
from extensions.models.fields import ForeignJSONField, ForeignTextField
from extensions.models.jobs import Job
from extensions.models.sealed import SealedContent
from extensions.registry.references import parse_reference

MINUTES_IN_A_YEAR = 365 * 24 * 60


def api_name(api: Api) -> str:
    """One text, since Postgres would match the parts of a list in any order."""
    return "/".join(api)


class Preset(NamedTuple):
    title: str
    image: str
    description: str


# Offered by name. None is contacted until someone registers it.
PRESETS = {
    "operatorhubio": Preset(
        "OperatorHub.io", "quay.io/operatorhubio/catalog:latest", "Operators that the Kubernetes community publishes."
    ),
}


class CatalogState(models.TextChoices):
    PENDING = "Pending", "Pending"
    READY = "Ready", "Ready"
    STALE = "Stale", "Stale"  # the last refresh failed, and the content from before still serves
    FAILED = "Failed", "Failed"


class CatalogQuerySet(models.QuerySet["Catalog"]):
    def visible_to(self, user: User) -> Self:
        return self if user.is_authenticated else self.none()


class Catalog(Record, Job):
    HAS_OWN_LANE = True
    LANE_FIELDS = ("image", "url")

    name = models.CharField(max_length=63, unique=True, validators=[validate_label])

    # Exactly one of these three is set.
    image = models.TextField(blank=True)
    url = models.TextField(blank=True, help_text="Where catalogd serves it.")
    filename = ForeignTextField(blank=True, help_text="Of the upload.")
    priority = models.IntegerField(default=0, help_text="Of two catalogs that have a package, the higher one is used.")
    poll_minutes = models.PositiveIntegerField(
        default=60, validators=[MaxValueValidator(MINUTES_IN_A_YEAR)], help_text="With 0, it is read on request only."
    )

    # Written by refreshes, under the lease.
    state = models.TextField(choices=CatalogState, default=CatalogState.PENDING)
    message = ForeignTextField(blank=True)
    problems = ForeignJSONField(default=list, blank=True, help_text="What was left out, as `place` and `message`.")
    generation = models.PositiveIntegerField(default=0, help_text="Of the content in service.")
    package_count = models.PositiveIntegerField(default=0)
    digest = models.TextField(blank=True, help_text="Of the image, the download or the upload that was read.")
    last_modified = ForeignTextField(blank=True, help_text="As catalogd gave it.")
    refreshed_at = models.DateTimeField(null=True, blank=True, help_text="When the content was last found current.")

    objects = CatalogQuerySet.as_manager()

    class Meta:
        ordering = ("-priority", "name")

    def __str__(self) -> str:
        return self.name

    @property
    def subject(self) -> Subject:
        return Subject("Catalog", self.name)

    @property
    def origin(self) -> str:
        return self.image or self.url or self.filename

    @property
    def lane(self) -> str:
        """Its host. Uploads have none, and so share a lane."""
        return parse_reference(self.image).registry if self.image else urlsplit(self.url).netloc

    def declaration(self) -> dict[str, Any]:
        return {field: getattr(self, field) for field in ("image", "url", "filename", "priority", "poll_minutes")}


class CatalogUpload(SealedContent):
    """In a table of its own, so that no list of catalogs reads it."""

    catalog = models.OneToOneField(Catalog, models.CASCADE, primary_key=True, related_name="upload")

    def __str__(self) -> str:
        return f"Upload of {self.catalog}"


class CatalogPackageQuerySet(models.QuerySet["CatalogPackage"]):
    def current(self) -> Self:
        """The content in service, without what a refresh is writing or has left behind."""
        return self.filter(generation=F("catalog__generation"))

    def visible_to(self, user: User) -> Self:
        return self.current().filter(catalog__in=Catalog.objects.visible_to(user))

    def for_lists(self) -> Self:
        return self.select_related("catalog").defer("content", "catalog__problems")

    def matching(self, words: str) -> Self:
        found = self
        for word in words.replace("\0", " ").split():
            fields = ("name", "display_name", "summary", "provider", "categories", "provided_apis")
            found = found.filter(Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR))
        return found


class CatalogPackage(models.Model):
    catalog = models.ForeignKey(Catalog, models.CASCADE, related_name="packages")
    generation = models.PositiveIntegerField()
    name = ForeignTextField(db_index=True)
    content = ForeignJSONField()

    # Copied from the content, for lists and searches.
    display_name = ForeignTextField(blank=True)
    summary = ForeignTextField(blank=True)
    provider = ForeignTextField(blank=True)
    categories = ForeignJSONField(default=list, blank=True)
    latest_version = ForeignTextField(blank=True, help_text="The highest in the default channel.")
    has_icon = models.BooleanField(default=False)
    provided_apis = ForeignJSONField(default=list, blank=True, help_text="By any version, as group/version/kind.")

    objects = CatalogPackageQuerySet.as_manager()

    class Meta:
        ordering = ("name", "-catalog__priority", "catalog__name")
        constraints = (models.UniqueConstraint(fields=("catalog", "generation", "name"), name="one_package_per_name"),)
        indexes = (GinIndex(fields=("provided_apis",), name="packages_by_api"),)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def package(self) -> Package:
        return Package.from_json(self.content)


class InlineBundle(SealedContent):
    """The files of a bundle that its catalog carries, so that no image has to be pulled."""

    catalog = models.ForeignKey(Catalog, models.CASCADE, related_name="inline_bundles")
    generation = models.PositiveIntegerField()
    package = ForeignTextField()
    entry = ForeignTextField()

    class Meta:
        indexes = (models.Index(fields=("catalog", "generation", "package"), name="inline_bundles_by_package"),)

    def __str__(self) -> str:
        return self.entry
