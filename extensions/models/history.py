"""Events and permission audits. They keep names as text, so that they outlive what they are about."""

import uuid
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

from django.contrib.auth.models import Group, Permission, User
from django.contrib.postgres.expressions import ArraySubquery
from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex, OpClass
from django.db import models
from django.db.models import OuterRef, Q
from django.db.models.functions import Left, Upper
from django.utils import timezone

from extensions.models.accounts import ServiceAccount
from extensions.models.base import READ_EVERYTHING, Subject, reads_everything
from extensions.models.clusters import Cluster
from extensions.models.fields import ForeignJSONField, ForeignTextField

Row = TypeVar("Row", bound=models.Model)

# Picks the permission that makes an auditor.
AUDITING = Q(content_type__app_label="extensions", codename=READ_EVERYTHING.removeprefix("extensions."))
# Events are sorted by this. A whole name can be too long for an index.
SHORT_NAME = Left("name", 100)
SEARCHABLE = ("name", "cluster", "reason", "message", "actor")


@dataclass(frozen=True)
class _Reach:
    """What a person's teams have. Given values, Postgres picks an index; given subqueries, it reads every event."""

    teams: list[int]
    clusters: list[str]
    accounts: list[int]

    @classmethod
    def of(cls, user: User) -> Self:
        teams: list[int] = []
        clusters: list[str] = []
        accounts: list[int] = []
        for team, administered, used, approved in user.groups.values_list(
            "pk",
            ArraySubquery(Cluster.objects.filter(administrators=OuterRef("pk")).order_by().values("name")),
            *(
                ArraySubquery(link.through.objects.filter(group=OuterRef("pk")).values("serviceaccount"))
                for link in (ServiceAccount.teams, ServiceAccount.approvers)
            ),
        ):
            teams.append(team)
            clusters += administered
            accounts += used + approved
        return cls(teams, clusters, accounts)


class HistoryQuerySet(models.QuerySet[Row]):
    def visible_to(self, user: User) -> Self:
        return self if reads_everything(user) else self.filter(self._of(user, _Reach.of(user)))

    def _of(self, user: User, reach: _Reach) -> Q:
        return Q(cluster__in=reach.clusters) | Q(account__in=reach.accounts)


class SharedHistoryQuerySet(HistoryQuerySet[Row]):
    def _of(self, user: User, reach: _Reach) -> Q:
        """`Event.audience` says the same from the other side."""
        shared = ~Q(team_ids=[]) & Q(team_ids__overlap=reach.teams)  # the first half lets Postgres use the index
        return super()._of(user, reach) | shared | Q(owner=user)


class EventQuerySet(SharedHistoryQuerySet["Event"]):
    def about(self, subject: Subject) -> Self:
        named = self.alias(short_name=SHORT_NAME).filter(short_name=subject.name[:100])
        return named.filter(kind=subject.kind, name=subject.name, cluster=subject.cluster)


class History(models.Model):
    created_at = models.DateTimeField(default=timezone.now)
    cluster = models.TextField(blank=True)
    extension = models.TextField(blank=True)
    account = models.ForeignKey(ServiceAccount, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        abstract = True
        ordering = ("-id",)
        indexes: ClassVar[tuple[models.Index, ...]] = (
            models.Index(fields=("extension", "-id"), name="%(class)s_by_extension"),
            models.Index(fields=("cluster", "-id"), name="%(class)s_by_cluster"),
            models.Index(fields=("created_at",), name="%(class)s_by_time"),
        )


class EventType(models.TextChoices):
    NORMAL = "Normal"
    WARNING = "Warning"


class Event(History):
    uid = models.UUIDField(default=uuid.uuid4, editable=False)
    kind = models.TextField()
    name = ForeignTextField()
    reason = models.TextField()
    type = models.TextField(choices=EventType, default=EventType.NORMAL)
    message = ForeignTextField()
    actor = models.TextField(blank=True, help_text="The person who acted. Empty where Leastwise did.")
    changes = ForeignJSONField(default=dict, blank=True, help_text="Each changed field, with `from` and `to`.")
    count = models.PositiveIntegerField(default=1, help_text="How often it happened. Only Leastwise's own repeat.")
    last_seen_at = models.DateTimeField(default=timezone.now, db_index=True)
    evidence = models.BooleanField(default=False, help_text="Kept for auditors: never folded, and retained longer.")

    # Who else sees it, where it is about something of theirs that belongs to no cluster.
    owner = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    team_ids = ArrayField(models.IntegerField(), default=list, blank=True)

    objects = EventQuerySet.as_manager()

    class Meta(History.Meta):
        indexes = (
            *History.Meta.indexes,
            models.Index(fields=("reason", "id"), name="event_by_reason"),
            models.Index(fields=("actor", "id"), name="event_by_actor"),
            models.Index(SHORT_NAME, "id", name="event_by_name"),
            models.Index(fields=("-id",), condition=~Q(team_ids=[]), name="event_shared_with_teams"),
            # As `icontains` compares. Each search reads the whole list of new entries, so that is kept short.
            GinIndex(
                *(OpClass(Upper(field), "gin_trgm_ops") for field in SEARCHABLE),
                name="event_search",
                gin_pending_list_limit=256,
            ),
        )

    def __str__(self) -> str:
        return f"{self.reason}: {self.kind} {self.name}"

    def save(self, *args: Any, **options: Any) -> None:
        self.evidence = self.evidence or bool(self.actor)
        super().save(*args, **options)

    def audience(self) -> models.QuerySet[Group]:
        """The teams whose every member sees it."""
        teams = Group.objects.values("pk")
        seeing = Q(pk__in=self.team_ids) | Q(pk__in=teams.filter(permissions__in=Permission.objects.filter(AUDITING)))
        if self.cluster:
            seeing |= Q(pk__in=teams.filter(administered_clusters__name=self.cluster))
        if self.account_id:
            seeing |= Q(pk__in=teams.filter(service_accounts=self.account_id))
            seeing |= Q(pk__in=teams.filter(approved_accounts=self.account_id))
        return Group.objects.filter(seeing)


class EventCount(models.Model):
    """A day's events that the same people see, by who caused them."""

    day = models.DateField()
    until = models.DateTimeField(help_text="Later events were not counted.")
    people = models.PositiveIntegerField()
    leastwise = models.PositiveIntegerField()
    warnings = models.PositiveIntegerField()

    cluster = models.TextField(blank=True)
    account = models.ForeignKey(ServiceAccount, models.SET_NULL, null=True, blank=True, related_name="+")
    owner = models.ForeignKey(User, models.SET_NULL, null=True, blank=True, related_name="+")
    team_ids = ArrayField(models.IntegerField(), default=list, blank=True)

    objects = SharedHistoryQuerySet["EventCount"].as_manager()

    def __str__(self) -> str:
        return f"Events of {self.day}"


class Audit(History):
    """What an installer needed and lacked, as RBAC rules with a `namespace`, a `purpose` and `optional`."""

    service_account = models.TextField()
    revision = models.PositiveIntegerField(null=True, blank=True)
    digest = models.CharField(max_length=71)
    required = ForeignJSONField(default=list)
    missing = ForeignJSONField(default=list, blank=True)

    objects = HistoryQuerySet["Audit"].as_manager()

    def __str__(self) -> str:
        return f"Audit of {self.service_account} for {self.extension}"
