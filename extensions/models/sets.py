"""Extension sets: one declaration for many clusters, and where its rollout stands on each."""

from typing import Any, Self

from django.contrib.auth.models import Group, User
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import OuterRef, Q, Value
from django.db.models.functions import Cast, JSONArray, JSONObject

from extensions.fleets.labels import parse_selector
from extensions.fleets.waves import MemberState, SetReason, SetState, Strategy, Wave
from extensions.manifests.values import dotted_paths
from extensions.models.accounts import ServiceAccount
from extensions.models.base import Record, Subject, reads_everything, validate_label
from extensions.models.clusters import Cluster
from extensions.models.extensions import UNOPENED, Extension
from extensions.models.fields import ForeignJSONField, ForeignTextField, seal, unseal
from extensions.models.jobs import Job
from extensions.models.revisions import Revision
from extensions.models.sealed import LostKeyError, opening

TEMPLATE = "template"  # among the places of a set's write-only fields
Secrets = dict[str, dict[str, Any]]  # by place, and then by field


def place_of(override: dict[str, Any]) -> str:
    return f"overrides[{override['selector']}]"


def shown_as(cluster_id: int, revision: Revision) -> str:
    return f"{cluster_id} {revision.review_digest}"


class Unmatched(models.TextChoices):
    KEEP = "keep", "Keep its extension"
    UNINSTALL = "uninstall", "Uninstall its extension"


class ExtensionSetQuerySet(models.QuerySet["ExtensionSet"]):
    def managed_by(self, user: User) -> Self:
        return self if user.is_superuser else self.filter(Q(team=None, author=user) | Q(team__in=user.groups.all()))

    def readable_by(self, user: User) -> Self:
        """Those whose declaration they may read. It speaks of clusters that others may not see."""
        return self if reads_everything(user) else self.managed_by(user)

    def visible_to(self, user: User) -> Self:
        if reads_everything(user):
            return self
        theirs = Member.objects.filter(extension__service_account__in=ServiceAccount.objects.visible_to(user))
        return self.filter(Q(pk__in=ExtensionSet.objects.managed_by(user)) | Q(pk__in=theirs.values("extension_set")))

    def declaring_upload(self, digest: Value | OuterRef) -> Self:
        """In the template or an override, though no cluster may have a member for it yet."""
        part = JSONObject(source=JSONObject(bundle=Cast(digest, models.TextField())))
        return self.filter(Q(template__contains=part) | Q(overrides__contains=JSONArray(JSONObject(patch=part))))


class ExtensionSet(Record, Job):
    LANE_FIELDS = ("name",)
    DECLARED = (
        "selector",
        "template",
        "overrides",
        "waves",
        "max_concurrent",
        "tolerated_failures",
        "skip_unreachable",
        "take_over",
        "on_unmatched",
    )
    ROLLOUT = ("promoted", "rolled_back_by", "has_ended", "shown", "reason", "message", "wave")  # each begins anew

    name = models.CharField(max_length=63, unique=True, validators=[validate_label])
    team = models.ForeignKey(Group, models.SET_NULL, null=True, blank=True, related_name="extension_sets")
    selector = models.TextField(blank=True)
    template = models.JSONField(default=dict)
    overrides = models.JSONField(default=list, blank=True)
    sealed_secrets = models.TextField(blank=True, editable=False)
    waves = models.JSONField(default=list, blank=True)
    max_concurrent = models.PositiveIntegerField(default=0)
    tolerated_failures = models.PositiveIntegerField(default=0)
    skip_unreachable = models.BooleanField(default=False)
    take_over = models.BooleanField(default=False)
    on_unmatched = models.TextField(choices=Unmatched, default=Unmatched.KEEP)

    generation = models.PositiveIntegerField(default=1, help_text="It rises whenever there is more to approve.")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+", help_text="Whose access it has.")
    authors = models.JSONField(default=list, blank=True, help_text="Who may not be the second person for it.")
    changed_by = models.TextField(blank=True)
    paused_by = models.TextField(blank=True)
    rolled_back_by = models.TextField(blank=True)
    promoted = ArrayField(models.PositiveIntegerField(), default=list, blank=True)

    # Written by its rollout, under the lease.
    resolved = ForeignJSONField(default=dict, blank=True, help_text="By each source's digest, what it stands for.")
    is_automatic = models.BooleanField(default=False, help_text="A source moved, and nobody declared this rollout.")
    has_ended = models.BooleanField(default=False, help_text="This rollout has been ready once.")
    shown = models.JSONField(default=list, blank=True, help_text="What an approval of this generation covers.")
    observed_generation = models.PositiveIntegerField(default=0)
    reason = models.TextField(default=SetReason.PLANNING.value)
    message = ForeignTextField(blank=True)
    wave = models.PositiveIntegerField(null=True, blank=True, help_text="The one that the rollout has come to.")

    objects = ExtensionSetQuerySet.as_manager()

    class Meta:
        ordering = ("name",)

    def __str__(self) -> str:
        return self.name

    @property
    def subject(self) -> Subject:
        return Subject("ExtensionSet", self.name)

    @property
    def lane(self) -> str:
        return self.name

    @property
    def state(self) -> SetState:
        return SetReason(self.reason).state

    @property
    def next_step(self) -> str:
        return SetReason(self.reason).next_step

    @property
    def strategy(self) -> Strategy:
        waves = [Wave(**wave) for wave in self.waves]
        return Strategy(waves, self.max_concurrent, self.tolerated_failures, self.promoted)

    @property
    def secrets(self) -> Secrets:
        with opening(lambda: f"The secrets of the set {self}", "Put the former key back, or give them all again."):
            return unseal(self.sealed_secrets) if self.sealed_secrets else {}

    @secrets.setter
    def secrets(self, secrets: Secrets) -> None:
        self.sealed_secrets = seal(secrets) if secrets else ""

    @property
    def secret_keys(self) -> list[str]:
        try:
            return [f"{place}.{path}" for place, fields in self.secrets.items() for path in dotted_paths(fields)]
        except LostKeyError:
            return [UNOPENED]

    def selects(self, cluster: Cluster) -> bool:
        return parse_selector(self.selector).matches(cluster.labels)

    def declaration(self) -> dict[str, Any]:
        """Without the write-only fields."""
        return {"team": self.team.name if self.team else ""} | {name: getattr(self, name) for name in self.DECLARED}

    def begin_rollout(self) -> None:
        """For other content. Where the last rollout did not end, going back still leads to what ran before that."""
        if self.has_ended:
            ready = Extension.objects.filter(pk=OuterRef("extension")).values("installed_revision")
            self.members.update(former_revision=models.Subquery(ready))
        self.members.update(consent=[])
        self.reason, self.message, self.wave = SetReason.PLANNING, "", None
        self.promoted, self.rolled_back_by, self.has_ended, self.shown = [], "", False, []


class MemberQuerySet(models.QuerySet["Member"]):
    def visible_to(self, user: User) -> Self:
        if reads_everything(user):
            return self
        theirs = Q(extension__service_account__in=ServiceAccount.objects.visible_to(user))
        managed = Q(extension_set__in=ExtensionSet.objects.managed_by(user))
        return self.filter(theirs | (managed & Q(extension=None, cluster__in=Cluster.objects.visible_to(user))))


class Member(models.Model):
    """A set on one cluster. Its extension is declared and planned at once, and changes only once it is released."""

    extension_set = models.ForeignKey(ExtensionSet, models.CASCADE, related_name="members")
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+")
    extension = models.OneToOneField(Extension, models.SET_NULL, null=True, blank=True, related_name="membership")
    wave = models.PositiveIntegerField(null=True, blank=True, help_text="Null once its cluster no longer matches.")

    declared = models.TextField(blank=True, help_text="A keyed digest of what the set last declared for it.")
    declared_generation = models.PositiveIntegerField(default=0, help_text="That of its extension, afterwards.")
    given = ArrayField(
        models.TextField(),
        default=list,
        blank=True,
        help_text="Of the fields that stay if left out, those it declared.",
    )
    refusal = ForeignTextField(blank=True, help_text="Why the set cannot declare it.")
    is_released = models.BooleanField(default=False)
    is_pinned = models.BooleanField(default=False, help_text="By a rollback of the set.")
    may_go = models.BooleanField(default=False, help_text="Its uninstall needs no person, or has had one.")
    former_revision = models.ForeignKey(Revision, models.SET_NULL, null=True, blank=True, related_name="+")
    consent = models.JSONField(default=list, blank=True, help_text="Review digests, approved before it had a plan.")
    consent_by = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")

    state = models.TextField(default=MemberState.PLANNING.value)
    message = ForeignTextField(blank=True)
    ready_at = models.DateTimeField(null=True, blank=True)

    objects = MemberQuerySet.as_manager()

    class Meta:
        ordering = ("wave", "cluster__name")
        constraints = (models.UniqueConstraint(fields=("extension_set", "cluster"), name="one_member_per_cluster"),)

    def __str__(self) -> str:
        return f"{self.extension_set} on {self.cluster}"

    @property
    def is_governed(self) -> bool:
        """Whether the set would undo a change by hand."""
        return not self.refusal and self.extension_set.selects(self.cluster)

    def holds_back(self, extension: Extension) -> bool:
        """`extension` is as a pass read it, which may have been before the declaration that was released."""
        return not self.is_released or extension.generation < self.declared_generation
