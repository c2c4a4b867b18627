"""A stop to all writes, on one cluster or on every one."""

from typing import Any, Self

from django.contrib.auth.models import User
from django.core.validators import MaxLengthValidator
from django.db import models
from django.db.models import Q

from extensions.models.base import Record, Subject
from extensions.models.clusters import Cluster
from extensions.models.fields import ForeignTextField


class FreezeQuerySet(models.QuerySet["Freeze"]):
    def visible_to(self, user: User) -> Self:
        return self.filter(Q(cluster=None) | Q(cluster__in=Cluster.objects.visible_to(user)))

    def over(self, cluster: Cluster) -> Self:
        return self.filter(Q(cluster=None) | Q(cluster=cluster))


class Freeze(Record):
    cluster = models.ForeignKey(Cluster, models.CASCADE, null=True, blank=True, related_name="freezes")
    note = ForeignTextField(blank=True, validators=[MaxLengthValidator(500)])
    created_by = models.TextField()

    objects = FreezeQuerySet.as_manager()

    class Meta:
        ordering = ("-id",)
        constraints = (models.UniqueConstraint(fields=("cluster",), name="one_freeze_each", nulls_distinct=False),)

    def __str__(self) -> str:
        return f"of {self.cluster or 'every cluster'}"

    @property
    def subject(self) -> Subject:
        return Subject("Freeze", str(self), cluster=self.cluster.name if self.cluster else "")

    def declaration(self) -> dict[str, Any]:
        return {"note": self.note}
