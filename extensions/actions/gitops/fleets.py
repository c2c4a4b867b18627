"""ExtensionSet and GitFolder."""

from contextlib import suppress
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import QuerySet

from extensions.actions import folders
from extensions.actions.access import require_overall_administrator
from extensions.actions.gitops import schemas
from extensions.actions.gitops.documents import Declaration, Kind, Outcome, Spec, without
from extensions.actions.sets.declarations import checked_set, schema_of
from extensions.actions.sets.declaring import SetCandidate, declare_set, delete_set, require_manager, set_candidate
from extensions.actions.sets.previews import preview_set
from extensions.actions.teams import teams_named
from extensions.manifests.schemas import fields
from extensions.models import ExtensionSet, GitFolder
from extensions.models.folders import POLL_MINUTES, PRUNE_LIMIT, usual_kinds
from extensions.models.sealed import LostKeyError


class ExtensionSetKind(Kind[ExtensionSet]):
    # In a patch, a null says that the template's field is not to apply.
    schema = schema_of(schemas.EXTENSION, schemas.as_overlay(schemas.EXTENSION))

    def rows(self, user: User) -> QuerySet[ExtensionSet]:
        return ExtensionSet.objects.readable_by(user).select_related("team")

    def spec_of(self, user: User, row: ExtensionSet) -> Spec:
        return row.declaration()

    def parts_with_sources(self, spec: Spec) -> list[Spec]:
        return [spec["template"], *(override["patch"] for override in spec["overrides"])]

    def prepare(self, user: User, declared: Declaration) -> None:
        declared.spec = checked_set(declared.spec)

    def settle(self, user: User, declared: Declaration, *, dry_run: bool) -> Outcome:
        candidate = self._candidate(user, declared)
        if dry_run or not candidate.changes:
            return Outcome(candidate.extension_set, candidate.changes if candidate.before else {}, not candidate.before)
        stored, is_new = declare_set(user, declared.name, declared.spec)
        return Outcome(stored, {} if is_new else candidate.changes, is_new)

    def create(self, user: User, declared: Declaration) -> None:
        declare_set(user, declared.name, declared.spec, if_generation=0)

    def update(self, user: User, row: ExtensionSet, declared: Declaration) -> None:
        declare_set(user, row.name, declared.spec)

    def delete(self, user: User, row: ExtensionSet) -> None:
        delete_set(user, row, uninstall=True)

    def held_back(self, row: ExtensionSet) -> str:
        if row.paused_by:
            return "Its rollout is paused. No cluster changes until it is resumed."
        return "It was rolled back. Declare something else, or resume it." if row.rolled_back_by else ""

    def previews(self, user: User, declared: Declaration) -> list[dict[str, Any]]:
        return preview_set(user, self._candidate(user, declared).extension_set)

    def _candidate(self, user: User, declared: Declaration) -> SetCandidate:
        if row := ExtensionSet.objects.filter(name=declared.name).first():
            require_manager(user, row)
        return set_candidate(user, declared.name, declared.spec, row)


class GitFolderKind(Kind[GitFolder]):
    schema = fields(
        "url",
        "team",
        url=schemas.GIVEN,
        ref=schemas.BLANK,
        path=schemas.BLANK,
        team=schemas.NAME,
        user=schemas.NAME,
        kinds=schemas.NAMES | {"default": usual_kinds()},
        poll_minutes=schemas.NUMBER | {"default": POLL_MINUTES},
        prune=schemas.FLAG,
        prune_limit=schemas.NUMBER | {"default": PRUNE_LIMIT},
        file_url=schemas.BLANK,
        webhook_secret=schemas.GIVEN,
        webhook_secret_file=schemas.LOCAL,
    )
    credentials = ("webhook_secret",)

    def rows(self, user: User) -> QuerySet[GitFolder]:
        return GitFolder.objects.visible_to(user).select_related("team", "user")

    def spec_of(self, user: User, row: GitFolder) -> Spec:
        return row.declaration()

    def prepare(self, user: User, declared: Declaration) -> None:
        declared.spec["kinds"] = sorted(set(declared.spec["kinds"]))

    def stored_credentials(self, user: User, row: GitFolder, spec: Spec) -> set[str]:
        with suppress(LostKeyError):
            if user.is_superuser and spec.get("webhook_secret") == row.webhook_secret:
                return {"webhook_secret"}
        return set()

    def create(self, user: User, declared: Declaration) -> None:
        folders.register_folder(user, name=declared.name, **self._values(user, declared.spec))

    def update(self, user: User, row: GitFolder, declared: Declaration) -> None:
        folders.update_folder(user, row, **self._values(user, declared.spec))

    def _values(self, user: User, spec: Spec) -> Spec:
        require_overall_administrator(user)  # first, or an error would tell who exists
        values = without(spec, "user") | {"team": teams_named("team", [spec["team"]])[0]}
        if "user" in spec and not values.setdefault("acts_as", User.objects.filter(username=spec["user"]).first()):
            raise ValidationError({"user": f"No user is named {spec['user']}."})
        return values
