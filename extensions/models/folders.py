"""The folders in Git that Leastwise follows, and the records that each has declared."""

from typing import Any, Self
from urllib.parse import quote, urlsplit

from django.contrib.auth.models import Group, User
from django.core.validators import MaxValueValidator
from django.db import models

from extensions.models.base import Record, Subject, reads_everything, validate_label
from extensions.models.catalogs import MINUTES_IN_A_YEAR
from extensions.models.fields import ForeignJSONField, ForeignTextField, seal, unseal
from extensions.models.jobs import Job
from extensions.models.sealed import opening

POLL_MINUTES = 1
PRUNE_LIMIT = 5
USUAL_KINDS = ("Bundle", "ChartRepository", "Extension", "ExtensionSet", "TargetNamespace")


def usual_kinds() -> list[str]:
    return list(USUAL_KINDS)


class FolderState(models.TextChoices):
    PENDING = "Pending", "Pending"
    READY = "Ready", "Ready"
    NEEDS_APPROVAL = "NeedsApproval", "Needs approval"
    FAILED = "Failed", "Failed"
    PAUSED = "Paused", "Paused"


class GitFolderQuerySet(models.QuerySet["GitFolder"]):
    def visible_to(self, user: User) -> Self:
        return self if reads_everything(user) else self.filter(team__in=user.groups.all())


class GitFolder(Record, Job):
    LANE_FIELDS = ("url",)
    SETTINGS = ("url", "ref", "path", "kinds", "poll_minutes", "prune", "prune_limit", "file_url")

    name = models.CharField(max_length=63, unique=True, validators=[validate_label])
    url = models.CharField(max_length=500, help_text="The repository's HTTPS address.")
    ref = models.CharField(max_length=253, blank=True, help_text="A branch, a tag or a commit. With none, the default.")
    path = models.CharField(max_length=253, blank=True, help_text="The folder. With none, the top.")
    team = models.ForeignKey(
        Group, models.PROTECT, related_name="git_folders", help_text="It sees the folder, and its credentials read it."
    )
    user = models.ForeignKey(User, models.PROTECT, related_name="git_folders", help_text="Whose access it has.")
    kinds = models.JSONField(default=usual_kinds, help_text="What it may declare.")
    poll_minutes = models.PositiveIntegerField(
        default=POLL_MINUTES,
        validators=[MaxValueValidator(MINUTES_IN_A_YEAR)],
        help_text="With 0, it is read only on request, or at a webhook's word.",
    )
    prune = models.BooleanField(default=False, help_text="Remove what it has declared, and declares no more.")
    prune_limit = models.PositiveIntegerField(
        default=PRUNE_LIMIT, help_text="More removals than this wait for a person."
    )
    file_url = models.CharField(
        max_length=500, blank=True, help_text="A file's page, with {commit} and {path}. With none, as on GitHub."
    )
    sealed_webhook_secret = models.TextField(blank=True, editable=False)
    paused_by = models.TextField(blank=True)

    # Written by syncs, under the lease.
    state = models.TextField(choices=FolderState, default=FolderState.PENDING)
    message = ForeignTextField(blank=True)
    commit = models.TextField(blank=True, help_text="The last that was applied.")
    commit_author = ForeignTextField(blank=True)
    commit_subject = ForeignTextField(blank=True)
    synced_at = models.DateTimeField(null=True, blank=True, help_text="When all was last found to be as declared.")

    objects = GitFolderQuerySet.as_manager()

    class Meta:
        ordering = ("name",)
        verbose_name = "Git folder"

    def __str__(self) -> str:
        return self.name

    @property
    def subject(self) -> Subject:
        return Subject("GitFolder", self.name)

    @property
    def lane(self) -> str:
        return urlsplit(self.url).netloc.lower()

    @property
    def has_webhook(self) -> bool:
        return bool(self.sealed_webhook_secret)

    @property
    def webhook_secret(self) -> str:
        with opening(lambda: f"The webhook secret of {self}", "Put the former key back, or give it again."):
            return unseal(self.sealed_webhook_secret)["secret"] if self.has_webhook else ""

    @webhook_secret.setter
    def webhook_secret(self, secret: str) -> None:
        self.sealed_webhook_secret = seal({"secret": secret}) if secret else ""

    def declaration(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.SETTINGS} | {
            "team": self.team.name,
            "user": self.user.username,
        }


class GitRecordQuerySet(models.QuerySet["GitRecord"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(folder__in=GitFolder.objects.visible_to(user))

    def of(self, row: models.Model) -> Self:
        return self.filter(model=row._meta.label_lower, row_id=row.pk)


class GitRecord(models.Model):
    """By the row's id, so that a namesake which somebody makes later is never pruned."""

    folder = models.ForeignKey(GitFolder, models.CASCADE, related_name="records")
    model = models.TextField()
    row_id = models.BigIntegerField()
    kind = models.TextField()
    metadata = ForeignJSONField(default=dict)
    path = ForeignTextField(help_text="The file that declares it.")
    commit = models.TextField(help_text="The last that declared it.")
    digest = models.TextField(help_text="Of the record as it was applied, to tell a change by hand.")
    is_missing = models.BooleanField(default=False, help_text="The folder declares it no more, and it is to be pruned.")
    confirmed_by = models.TextField(blank=True, help_text="Who let it be pruned, where that needed a person.")

    objects = GitRecordQuerySet.as_manager()

    class Meta:
        ordering = ("-is_missing", "path", "id")
        constraints = (models.UniqueConstraint(fields=("model", "row_id"), name="one_folder_per_record"),)
        verbose_name = "declared record"

    def __str__(self) -> str:
        names = (self.metadata[key] for key in ("cluster", "namespace", "name") if key in self.metadata)
        return f"{self.kind} {'/'.join(names)}"

    @property
    def url(self) -> str:
        pattern = self.folder.file_url or f"{self.folder.url.rstrip('/').removesuffix('.git')}/blob/{{commit}}/{{path}}"
        return pattern.replace("{commit}", self.commit).replace("{path}", quote(self.path))
