"""Drift, and how it is observed."""

from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from extensions.admin.base import ViewOnlyAdmin
from extensions.models import Drift, Extension, Observation


class DriftTabAdmin(ViewOnlyAdmin):
    search_fields = ("extension__name", "kind", "namespace")
    list_select_related = ("extension__cluster",)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        visible = Extension.objects.visible_to(cast(User, request.user))
        rows: QuerySet[Any] = self.model.objects.filter(extension__in=visible)
        return rows

    def dashboard_url(self, record: Drift | Observation) -> str:
        return reverse("web:extension-drift", args=[record.extension.cluster.name, record.extension.name])


@admin.register(Drift)
class DriftAdmin(DriftTabAdmin):
    list_display = ("seen_at", "extension", "kind", "namespace", "name", "deleted", "repaired", "dashboard")
    fields = (*list_display, "changes", "managers", "ended_at")


@admin.register(Observation)
class ObservationAdmin(DriftTabAdmin):
    list_display = ("kind", "namespace", "extension", "method", "why", "dashboard")
    fields = list_display
