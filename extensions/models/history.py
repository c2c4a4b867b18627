"""Events and permission audits. They keep names as text, so that they outlive what they are about."""

import uuid
from typing import Any, Self, TypeVar

from django.contrib.auth.models import Group, User
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from extensions.models.base import READ_EVERYTHING, reads_everything
from extensions.models.clusters import Cluster, ServiceAccount
from extensions.models.fields import ForeignJSONField, ForeignTextField

Row = TypeVar("Row", bound=models.Model)

# Picks the permission that makes an auditor.
AUDITING = Q(content_type__app_label="extensions", codename=READ_EVERYTHING.removeprefix("extensions."))


class HistoryQuerySet(models.QuerySet[Row]):
    def visible_to(self, user: User) -> Self:
        return self if reads_everything(user) else self.filter(self._of_teams(user.groups.all()) | self._of(user))

    def visible_to_team(self, team: Group) -> Self:
        """What every member of this team sees."""
        if team.permissions.filter(AUDITING).exists():
            return self
        return self.filter(self._of_teams(Group.objects.filter(pk=team.pk)))

    def _of_teams(self, teams: models.QuerySet[Group]) -> Q:
        clusters = Cluster.objects.filter(administrators__in=teams)
        accounts = ServiceAccount.objects.filter(Q(teams__in=teams) | Q(approvers__in=teams))
        return Q(cluster__in=clusters.values("name")) | Q(account__in=accounts)

    def _of(self, user: User) -> Q:
        return Q()


class EventQuerySet(HistoryQuerySet["Event"]):
    def _of_teams(self, teams: models.QuerySet[Group]) -> Q:
        return super()._of_teams(teams) | Q(team_ids__overlap=teams.values("pk"))

    def _of(self, user: User) -> Q:
        return Q(owner=user)


class History(models.Model):
    created_at = models.DateTimeField(default=timezone.now)
    cluster = models.TextField(blank=True)
    extension = models.TextField(blank=True)
    account = models.ForeignKey(ServiceAccount, models.SET_NULL, null=True, blank=True, related_name="+")

    class Meta:
        abstract = True
        ordering = ("-id",)
        indexes = (models.Index(fields=("cluster", "extension", "-id"), name="%(class)s_by_extension"),)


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

    def __str__(self) -> str:
        return f"{self.reason}: {self.kind} {self.name}"

    def save(self, *args: Any, **options: Any) -> None:
        self.evidence = self.evidence or bool(self.actor)
        super().save(*args, **options)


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
