"""Bundles, uploaded or fetched. They live in Postgres because workers share no disk."""

from typing import Any, Self

from django.apps import apps
from django.contrib.auth.models import Group, User
from django.db import models, transaction
from django.db.models import Q
from django.db.models.fields.json import KT

from extensions.bundles.files import Files, digest_of, pack, read_archive
from extensions.bundles.model import LoadedBundle
from extensions.bundles.render import load_bundle
from extensions.models.base import Record, Subject, reads_everything
from extensions.models.fields import ForeignJSONField, ForeignTextField, seal_bytes
from extensions.models.sealed import SealedContent

DESCRIBED = ("format", "package", "version", "display_name", "description", "install_modes", "warnings")


class BundleQuerySet(models.QuerySet["Bundle"]):
    def visible_to(self, user: User) -> Self:
        if reads_everything(user):
            return self
        extensions = apps.get_model("extensions", "Extension").objects.visible_to(user)  # its module imports this one
        in_use = Q(pk__in=extensions.values("bundle")) | Q(digest__in=extensions.values(digest=KT("source__bundle")))
        return self.filter(Q(pk__in=Bundle.objects.filter(teams__user=user)) | in_use)

    def uploads(self) -> Self:
        """Without those that only came from an image or a catalog."""
        return self.filter(uploaded=True)

    def of(self, files: Files) -> "Bundle":
        """The bundle with this content. It is only in memory, unless it was stored before."""
        digest = digest_of(files)
        if known := self.filter(digest=digest).first():
            return known
        loaded = load_bundle(files)
        bundle = Bundle(digest=digest, **{field: getattr(loaded, field) for field in DESCRIBED})
        bundle.archive = BundleArchive(sealed_data=seal_bytes(pack(files)))
        return bundle

    def store(self, files: Files) -> "Bundle":
        """The same content is stored once. Storing it shows it to nobody."""
        bundle = self.of(files)
        if bundle.pk and not bundle.archive.opens():  # the key is lost, and these are the same files
            bundle.archive.data = pack(files)
            bundle.archive.save()
        return self.keep(bundle)

    def keep(self, read: "Bundle") -> "Bundle":
        if read.pk:
            return read
        with transaction.atomic():
            described = {field: getattr(read, field) for field in DESCRIBED}
            bundle, created = self.get_or_create(digest=read.digest, defaults=described)
            if created:
                BundleArchive.objects.create(bundle=bundle, sealed_data=read.archive.sealed_data)
        bundle.refresh_from_db()
        return bundle


class Bundle(Record):
    digest = models.CharField(max_length=71, unique=True)
    teams = models.ManyToManyField(Group, blank=True, related_name="bundles")
    uploaded = models.BooleanField(default=False, editable=False)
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

    def load(self) -> LoadedBundle:
        """Its content, read in the format that it was stored with."""
        return load_bundle(read_archive(self.archive.data, str(self)), self.format)


class BundleArchive(SealedContent):
    """A bundle's files, in a table of their own so that no list of bundles reads them."""

    bundle = models.OneToOneField(Bundle, models.CASCADE, primary_key=True, related_name="archive")

    def __str__(self) -> str:
        return f"Archive of {self.bundle}"
