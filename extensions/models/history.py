"""Events and permission audits. They keep names as text, so that they outlive what they are about."""

import uuid
from typing import Self, TypeVar

from django.contrib.auth.models import Group, User
from django.db import models
from django.db.models import Q
from django.utils import timezone

from extensions.models.base import READ_EVERYTHING, reads_everything
from extensions.models.clusters import Cluster, ServiceAccount
from extensions.models.fields import ForeignJSONField, ForeignTextField

Row = TypeVar("Row", bound=models.Model)


class HistoryQuerySet(models.QuerySet[Row]):
    def visible_to(self, user: User) -> Self:
        if reads_everything(user):
            return self
        return self._about(Cluster.objects.administered_by(user), ServiceAccount.objects.visible_to(user))

    def visible_to_team(self, team: Group) -> Self:
        """What a member of this team, and of no other, sees."""
        app_label, codename = READ_EVERYTHING.split(".")
        if team.permissions.filter(content_type__app_label=app_label, codename=codename).exists():
            return self
        return self._about(
            team.administered_clusters.all(), ServiceAccount.objects.filter(Q(teams=team) | Q(approvers=team))
        )

    def _about(self, clusters: models.QuerySet[Cluster], accounts: models.QuerySet[ServiceAccount]) -> Self:
        return self.filter(Q(cluster__in=clusters.values("name")) | Q(account__in=accounts))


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

    objects = HistoryQuerySet["Event"].as_manager()

    def __str__(self) -> str:
        return f"{self.reason}: {self.kind} {self.name}"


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
