"""What the admin's pages share."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import BadRequest
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.html import format_html


def refuse_nul(request: HttpRequest) -> None:
    """Django hands a list's filters to the database as they are."""
    if any("\x00" in value for _, values in request.GET.lists() for value in values):
        raise BadRequest("A filter holds a NUL character.")


class BaseAdmin(admin.ModelAdmin[Any]):
    def get_object(self, request: HttpRequest, object_id: str, from_field: str | None = None) -> Any:
        """Django would redirect to the index, but what a person may not see is a 404 everywhere."""
        if (record := super().get_object(request, object_id, from_field)) is None:
            raise Http404(f"There is no such {self.opts.verbose_name} that you may see.")
        return record

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        refuse_nul(request)
        return super().changelist_view(request, extra_context)


class ViewOnlyAdmin(BaseAdmin):
    """Shows people what the dashboard would show them, and only the fields that a subclass lists."""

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
        return lookup.removesuffix("__exact") in (getattr(entry, "parameter_name", entry) for entry in self.list_filter)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
