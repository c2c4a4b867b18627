"""Catalogs, their packages, and the ways into registries."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from extensions.admin.base import ViewOnlyAdmin
from extensions.models import Catalog, CatalogPackage, RegistryCredential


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
