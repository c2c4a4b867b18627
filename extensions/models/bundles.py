"""Uploaded bundles. They live in Postgres because workers share no disk."""

from typing import Any, Self

from django.contrib.auth.models import Group, User
from django.db import models
from django.db.models import Q

from extensions.models.base import Record, Subject, reads_everything
from extensions.models.clusters import ServiceAccount
from extensions.models.fields import ForeignJSONField, ForeignTextField


class BundleQuerySet(models.QuerySet["Bundle"]):
    def visible_to(self, user: User) -> Self:
        if reads_everything(user):
            return self
        in_use = Q(extensions__service_account__in=ServiceAccount.objects.visible_to(user))
        return self.filter(pk__in=Bundle.objects.filter(Q(teams__user=user) | in_use))


class Bundle(Record):
    digest = models.CharField(max_length=71, unique=True)
    teams = models.ManyToManyField(Group, blank=True, related_name="bundles")
    format = models.TextField()
    package = ForeignTextField()
    version = ForeignTextField(blank=True)
    display_name = ForeignTextField(blank=True)
    description = ForeignTextField(blank=True)
    install_modes = ForeignJSONField(default=list, blank=True)
    warnings = ForeignJSONField(default=list, blank=True)

    objects = BundleQuerySet.as_manager()

    class Meta:
        ordering = ("package", "-created_at")

    def __str__(self) -> str:
        return f"{self.package} {self.version}".strip()

    @property
    def subject(self) -> Subject:
        return Subject("Bundle", str(self))

    def declaration(self) -> dict[str, Any]:
        return {"digest": self.digest, "teams": self.teams.count()}  # its teams see its events, and not each other


class BundleArchive(models.Model):
    """A bundle's files, in a table of their own so that no list of bundles reads them."""

    bundle = models.OneToOneField(Bundle, models.CASCADE, primary_key=True, related_name="archive")
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Archive of {self.bundle}"
