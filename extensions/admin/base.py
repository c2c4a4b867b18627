"""What the admin's pages share."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.html import format_html


class BaseAdmin(admin.ModelAdmin[Any]):
    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        # Django hands a list's filters to the database as they are.
        if any("\x00" in value for _, values in request.GET.lists() for value in values):
            raise BadRequest("A filter holds a NUL character.")
        return super().changelist_view(request, extra_context)


class ViewOnlyAdmin(BaseAdmin):
    """Shows staff what the dashboard would show them, and only the fields that a subclass lists."""

    actions = None
    view_on_site = False

    def dashboard_url(self, record: Any) -> str:
        raise NotImplementedError

    @admin.display(description="Dashboard")
    def dashboard(self, record: Any) -> str:
        return format_html('<a href="{}">Open</a>', self.dashboard_url(record))

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        visible: QuerySet[Any] = self.model.objects.visible_to(request.user)
        return visible

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would let a URL filter on any column, and so spell out one that is never shown."""
        return lookup.removesuffix("__exact") in self.list_filter

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
