"""Registered things, their drift, and how sending their events went."""

from typing import Any, cast

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from extensions.admin.base import ViewOnlyAdmin
from extensions.models import (
    Bundle,
    Catalog,
    CatalogPackage,
    Cluster,
    Delivery,
    Drift,
    Event,
    EventProblem,
    Extension,
    Freeze,
    Observation,
    RegistryCredential,
    ServiceAccount,
    Sink,
    TargetNamespace,
    Token,
)
from extensions.models.history import SEARCHABLE
from extensions.models.sinks import FILTERS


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


@admin.register(Cluster)
class ClusterAdmin(ViewOnlyAdmin):
    list_display = ("name", "server", "kubernetes_version", "identity", "dashboard")
    fields = (*list_display, "in_cluster", "administrators", "event_placement", "watch_budget", "created_at")
    search_fields = ("name", "server")

    def dashboard_url(self, record: Cluster) -> str:
        return reverse("web:cluster", args=[record.name])


@admin.register(TargetNamespace)
class TargetNamespaceAdmin(ViewOnlyAdmin):
    list_display = ("name", "cluster", "dashboard")
    fields = (*list_display, "created_at")
    search_fields = ("name", "cluster__name")

    def dashboard_url(self, record: TargetNamespace) -> str:
        return reverse("web:cluster", args=[record.cluster.name])


@admin.register(ServiceAccount)
class ServiceAccountAdmin(ViewOnlyAdmin):
    list_display = ("name", "namespace", "cluster", "dashboard")
    fields = (*list_display, "teams", "namespaces", "uid", "replacement_uid", "created_at")
    search_fields = ("name", "namespace", "cluster__name")

    def dashboard_url(self, record: ServiceAccount) -> str:
        return reverse("web:cluster", args=[record.cluster.name])


@admin.register(Bundle)
class BundleAdmin(ViewOnlyAdmin):
    list_display = ("package", "version", "digest", "dashboard")
    fields = (*list_display, "display_name", "format", "install_modes", "warnings", "created_at")
    search_fields = ("package", "version", "digest")

    def dashboard_url(self, record: Bundle) -> str:
        return reverse("web:bundle", args=[record.digest])


@admin.register(Extension)
class ExtensionAdmin(ViewOnlyAdmin):
    list_display = ("name", "cluster", "namespace", "bundle", "state", "reason", "dashboard")
    fields = (
        *list_display,
        "message",
        "service_account",
        "source",
        "catalog",
        "image",
        "watch_namespaces",
        "values",
        "release_name",
        "config",
        "secret_keys",
        "drift",
        "health",
        "paused_by",
        "uninstall",
        "generation",
        "reconciled_at",
    )
    list_select_related = ("cluster", "bundle")
    list_filter = ("state",)
    search_fields = ("name", "namespace", "cluster__name")

    def dashboard_url(self, record: Extension) -> str:
        return reverse("web:extension", args=[record.cluster.name, record.name])


@admin.register(Freeze)
class FreezeAdmin(ViewOnlyAdmin):
    list_display = ("created_at", "cluster", "created_by", "note", "dashboard")
    fields = list_display
    list_select_related = ("cluster",)

    def dashboard_url(self, record: Freeze) -> str:
        return reverse("web:cluster", args=[record.cluster.name]) if record.cluster else reverse("web:clusters")


@admin.register(Token)
class TokenAdmin(ViewOnlyAdmin):
    list_display = ("name", "owner", "read_only", "last_used_at", "dashboard")
    fields = (*list_display, "created_at")
    list_select_related = ("key__user",)
    search_fields = ("name", "key__user__username")

    def owner(self, token: Token) -> str:
        return str(token.key.user)

    def dashboard_url(self, record: Token) -> str:
        return reverse("web:tokens", query={"q": record.name})


@admin.register(Event)
class EventAdmin(ViewOnlyAdmin):
    list_display = ("created_at", "type", "reason", "kind", "name", "cluster", "actor", "count")
    fields = (*list_display, "last_seen_at", "message", "changes")
    list_filter = ("type",)
    search_fields = SEARCHABLE


@admin.register(Catalog)
class CatalogAdmin(ViewOnlyAdmin):
    list_display = ("name", "origin", "priority", "state", "package_count", "refreshed_at", "dashboard")
    fields = (*list_display, "poll_minutes", "message", "problems", "digest", "created_at")
    list_filter = ("state",)
    search_fields = ("name", "image", "url")

    def dashboard_url(self, record: Catalog) -> str:
        return reverse("web:catalog", args=[record.name])


@admin.register(CatalogPackage)
class CatalogPackageAdmin(ViewOnlyAdmin):
    list_display = ("name", "catalog", "latest_version", "provider", "dashboard")
    fields = (*list_display, "display_name", "summary", "categories", "provided_apis")
    search_fields = ("name", "display_name", "catalog__name")

    def get_queryset(self, request: HttpRequest) -> QuerySet[CatalogPackage]:
        return super().get_queryset(request).select_related("catalog").defer("content")

    def dashboard_url(self, record: CatalogPackage) -> str:
        return reverse("web:package", args=[record.catalog.name, record.name])


@admin.register(RegistryCredential)
class RegistryCredentialAdmin(ViewOnlyAdmin):
    list_display = ("name", "team", "hosts", "dashboard")
    fields = (*list_display, "mirrors", "plain_http", "authority", "created_at")
    list_select_related = ("team",)
    search_fields = ("name",)

    def dashboard_url(self, record: RegistryCredential) -> str:
        return reverse("web:credentials")


@admin.register(Sink)
class SinkAdmin(ViewOnlyAdmin):
    list_display = ("name", "format", "host", "team", "dashboard")
    fields = (*list_display, *FILTERS, "created_at")
    list_select_related = ("team",)
    search_fields = ("name", "host")

    def dashboard_url(self, record: Sink) -> str:
        return reverse("web:sink", args=[record.name])


@admin.register(Delivery)
class DeliveryAdmin(ViewOnlyAdmin):
    list_display = ("created_at", "destination", "event", "state", "attempts", "last_status")
    fields = (*list_display, "last_error", "last_attempt_at", "next_attempt_at")
    list_select_related = ("destination__sink", "event")
    list_filter = ("state",)


@admin.register(EventProblem)
class EventProblemAdmin(ViewOnlyAdmin):
    list_display = ("cluster", "namespace", "username", "last_seen_at", "dashboard")
    fields = (*list_display, "message")

    def dashboard_url(self, record: EventProblem) -> str:
        return reverse("web:cluster", args=[record.cluster.name])
