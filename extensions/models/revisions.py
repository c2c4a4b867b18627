"""Revisions: immutable results of rendering. Repair needs nothing else."""

import json
import zlib
from functools import cached_property

from django.db import models

from extensions.manifests.identity import Manifest
from extensions.manifests.kinds import Kinds, Resource
from extensions.models.extensions import Extension
from extensions.models.fields import ForeignJSONField, ForeignTextField


class Revision(models.Model):
    extension = models.ForeignKey(Extension, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    created_by = models.TextField(blank=True)

    digest = models.CharField(max_length=71)
    bundle_digest = models.CharField(max_length=71)
    package = ForeignTextField()
    version = ForeignTextField(blank=True)
    install_mode = models.TextField(blank=True)
    warnings = ForeignJSONField(default=list, blank=True)
    resources = ForeignJSONField(default=list, help_text="The plural and scope of each kind, as they were rendered.")

    class Meta:
        ordering = ("-number",)
        constraints = (models.UniqueConstraint(fields=("extension", "number"), name="one_revision_per_number"),)

    def __str__(self) -> str:
        return f"{self.extension} #{self.number}"

    @cached_property
    def manifests(self) -> list[Manifest]:
        """In apply order, Secret values included: mask them before anyone sees them."""
        manifests: list[Manifest] = json.loads(zlib.decompress(self.content.data))
        return manifests

    @cached_property
    def kinds(self) -> Kinds:
        return Kinds.builtin().with_resources(Resource(*entry) for entry in self.resources)

    def store(self, manifests: list[Manifest]) -> None:
        RevisionContent.objects.create(revision=self, data=zlib.compress(json.dumps(manifests).encode(), level=1))


class RevisionContent(models.Model):
    """A revision's manifests, in a table of their own so that no list of revisions reads them."""

    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True, related_name="content")
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Content of {self.revision}"
