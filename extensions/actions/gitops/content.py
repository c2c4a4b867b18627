"""Catalog, Bundle and Extension."""

import io
import re
from contextlib import suppress
from typing import Any

from django.contrib.auth.models import Group, User
from django.core.exceptions import PermissionDenied, ValidationError
from django.db.models import Prefetch, Q, QuerySet
from django.db.models.fields.json import KT

from extensions.actions.access import may_use
from extensions.actions.bundles import upload_bundle
from extensions.actions.candidates import Candidate, candidate_for
from extensions.actions.catalogs import register_catalog, update_catalog
from extensions.actions.declarations import checked
from extensions.actions.errors import ConflictError, blaming
from extensions.actions.extensions import declare_extension, remove_extension
from extensions.actions.gitops import schemas
from extensions.actions.gitops.clusters import ON_A_CLUSTER
from extensions.actions.gitops.documents import Declaration, Kind, Outcome, Spec, content_in, without
from extensions.actions.previews import preview_extension
from extensions.actions.teams import own_teams_named
from extensions.bundles.files import digest_of, read_archive
from extensions.events.recording import field_changes
from extensions.manifests.values import dotted_paths, overridden
from extensions.models import PRESETS, Bundle, Catalog, CatalogUpload, Extension, ExtensionSet, Member
from extensions.models.base import reads_everything
from extensions.models.declaration import WRITE_ONLY_FIELDS
from extensions.models.sealed import LostKeyError
from extensions.planning.holds import held_back

NEEDS_FILE = "It is not stored here, so its file is needed. `leastwise export --to DIR` writes the files too."
UNNAMED = "upload"


class CatalogKind(Kind[Catalog]):
    schema = schemas.CATALOG
    credentials = ("content",)

    def rows(self, user: User) -> QuerySet[Catalog]:
        return Catalog.objects.visible_to(user).order_by("name")

    def spec_of(self, user: User, row: Catalog) -> Spec:
        return {field: value for field, value in row.declaration().items() if value != ""}

    def prepare(self, user: User, declared: Declaration) -> None:
        spec = declared.spec
        if "content" in spec:
            spec.setdefault("filename", UNNAMED)
        if len(spec.keys() & {"image", "url", "preset", "filename"}) > 1:
            raise ValidationError({"image": "Give only one of image, url, preset and path."})
        if "preset" in spec:
            spec["image"] = PRESETS[spec.pop("preset")].image

    def stored_credentials(self, user: User, row: Catalog, spec: Spec) -> set[str]:
        is_same = "content" in spec and spec["filename"] == row.filename
        return {"content"} if is_same and content_in(spec) == self.content_of(user, row) else set()

    def content_of(self, user: User, row: Catalog) -> bytes | None:
        upload = CatalogUpload.objects.filter(catalog=row).first() if user.is_superuser else None
        return upload.data if upload and upload.opens() else None

    def create(self, user: User, declared: Declaration) -> None:
        register_catalog(user, name=declared.name, **self._values(declared.spec, ""))

    def update(self, user: User, row: Catalog, declared: Declaration) -> None:
        update_catalog(user, row, **self._values(declared.spec, row.filename))

    def _values(self, spec: Spec, stored_filename: str) -> Spec:
        if "content" in spec:
            return without(spec, "content") | {"file": io.BytesIO(content_in(spec))}
        if spec.get("filename", stored_filename) != stored_filename:
            raise ValidationError({"path": NEEDS_FILE})
        return spec


class BundleKind(Kind[Bundle]):
    """A bundle is its content. The name serves only for the extensions that are declared with it."""

    schema = schemas.BUNDLE
    can_be_owned = False
    credentials = ("content",)

    def rows(self, user: User) -> QuerySet[Bundle]:
        declared = Extension.objects.visible_to(user).annotate(digest=KT("source__bundle")).values("digest")
        visible = Bundle.objects.visible_to(user).filter(Q(uploaded=True) | Q(digest__in=declared))
        known_teams = Group.objects.all() if reads_everything(user) else Group.objects.filter(user=user)
        return visible.order_by("package", "version", "digest").prefetch_related(Prefetch("teams", known_teams))

    def metadata_of(self, row: Bundle) -> dict[str, str]:
        label = re.sub(r"[^A-Za-z0-9.]+", "-", str(row))[:100]
        return {"name": f"{label}-{row.digest.partition(':')[2][:12]}".lstrip("-.")}

    def spec_of(self, user: User, row: Bundle) -> Spec:
        return {"digest": row.digest, "teams": sorted(team.name for team in row.teams.all())}

    def prepare(self, user: User, declared: Declaration) -> None:
        spec = declared.spec
        if "content" in spec:
            with blaming("path"):
                digest = digest_of(read_archive(content_in(spec), spec.get("filename", UNNAMED)))
            if spec.setdefault("digest", digest) != digest:
                raise ValidationError({"digest": f"The files have another digest: {digest}."})
        if "digest" not in spec:
            raise ValidationError({"path": "Give a path, or the digest of a bundle that is stored."})

    def find(self, user: User, declared: Declaration) -> Bundle | None:
        return self.rows(user).filter(digest=declared.spec["digest"]).first()

    def stored_credentials(self, user: User, row: Bundle, spec: Spec) -> set[str]:
        """Its digest found the row. Yet a team that is added to another's bundle must show that it has the files."""
        return set() if self._new_teams(user, row, spec) and not self.content_of(user, row) else {"content"}

    def content_of(self, user: User, row: Bundle) -> bytes | None:
        """A bundle can hold Secrets, so seeing that it exists is not enough."""
        is_theirs = user.is_superuser or row.teams.filter(user=user).exists()
        return row.archive.data if is_theirs and row.archive.opens() else None

    def create(self, user: User, declared: Declaration) -> None:
        if "content" not in declared.spec:
            raise ValidationError({"path": NEEDS_FILE})
        self._upload(user, content_in(declared.spec), declared.spec.get("filename", UNNAMED), declared.spec["teams"])

    def update(self, user: User, row: Bundle, declared: Declaration) -> None:
        """Teams are only added: another team may have uploaded the same content."""
        spec = declared.spec
        if not (teams := self._new_teams(user, row, spec)):
            return
        if "content" in spec:
            self._upload(user, content_in(spec), spec.get("filename", UNNAMED), teams)
        elif content := self.content_of(user, row):
            self._upload(user, content, UNNAMED, teams)
        else:
            raise PermissionDenied("This bundle is another team's. Give its path, to add a team of yours.")

    def _new_teams(self, user: User, row: Bundle, spec: Spec) -> list[str]:
        return sorted(set(spec["teams"]) - set(self.spec_of(user, row)["teams"]))

    def _upload(self, user: User, content: bytes, filename: str, names: list[str]) -> None:
        for team in [*own_teams_named(user, "teams", names)] if names else [None]:
            upload_bundle(user, file=io.BytesIO(content), filename=filename, team=team)


class ExtensionKind(Kind[Extension]):
    schema = schemas.EXTENSION
    lookups = ON_A_CLUSTER
    credentials = WRITE_ONLY_FIELDS

    def rows(self, user: User) -> QuerySet[Extension]:
        visible = Extension.objects.visible_to(user).filter(deleted_at=None)
        return visible.select_related("cluster", "service_account").order_by("cluster__name", "name")

    def spec_of(self, user: User, row: Extension) -> Spec:
        return row.declaration()

    def prepare(self, user: User, declared: Declaration) -> None:
        declared.spec = checked(declared.spec)
        if paths := self._overridden_by_kept_secrets(user, declared):
            declared.warnings.append(
                f"The stored secret_values are kept, and override these values: {', '.join(paths)}. "
                "Replace them, or clear them with `secret_values: null`."
            )

    def stored_credentials(self, user: User, row: Extension, spec: Spec) -> set[str]:
        given = spec.keys() & self.credentials
        may_learn = given and may_use(user, row.service_account)
        return {name for name in given if may_learn and row.holds(name, spec[name])}

    def held_back(self, row: Extension) -> str:
        return held_back(row)

    def create(self, user: User, declared: Declaration) -> None:
        self._refuse_while_uninstalling(user, declared)
        declare_extension(user, declared.cluster(), declared.name, declared.spec, if_generation=0)

    def update(self, user: User, row: Extension, declared: Declaration) -> None:
        declare_extension(user, row.cluster, row.name, declared.spec)

    def delete(self, user: User, row: Extension) -> None:
        remove_extension(user, row)

    def settle(self, user: User, declared: Declaration, *, dry_run: bool) -> Outcome:
        if not dry_run:
            return super().settle(user, declared, dry_run=False)
        candidate = self.candidate(user, declared)
        extension, before = candidate.extension, candidate.before
        return Outcome(extension, field_changes(before, extension.declaration()) if before else {}, not before)

    def parts_with_sources(self, spec: Spec) -> list[Spec]:
        return [spec]

    def previews(self, user: User, declared: Declaration) -> list[dict[str, Any]]:
        return [{"preview": preview_extension(user, declared.cluster(), declared.name, declared.spec)}]

    def exported(self, user: User) -> QuerySet[Extension]:
        """Without those that a set of the same export declares."""
        governed = Member.objects.filter(extension_set__in=ExtensionSet.objects.readable_by(user), refusal="")
        return self.rows(user).exclude(membership__in=governed.exclude(wave=None))

    def candidate(self, user: User, declared: Declaration) -> Candidate:
        """What applying it would store."""
        if not (row := self.find(user, declared)):
            self._refuse_while_uninstalling(user, declared)
        elif self._is_stored(user, row, declared.spec):
            return Candidate(row, row.declaration())
        return candidate_for(user, declared.cluster(), declared.name, declared.spec, if_generation=None if row else 0)

    def _overridden_by_kept_secrets(self, user: User, declared: Declaration) -> list[str]:
        values = declared.spec["values"]
        if values and "secret_values" not in declared.spec and (row := self.find(user, declared)):
            with suppress(LostKeyError):  # the extension's status says so
                return list(dotted_paths(overridden(values, row.secret_values)))
        return []

    def _is_stored(self, user: User, row: Extension, spec: Spec) -> bool:
        return not field_changes(row.declaration(), without(spec, *self.stored_credentials(user, row, spec)))

    def _refuse_while_uninstalling(self, user: User, declared: Declaration) -> None:
        namesakes = Extension.objects.visible_to(user).filter(cluster=declared.cluster(), name=declared.name)
        if namesakes.exclude(deleted_at=None):
            raise ConflictError(f"{declared.name} is being uninstalled. Apply it again once it is gone.")
