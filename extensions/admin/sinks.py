"""Sinks, and how sending events went."""

from django.contrib import admin
from django.urls import reverse

from extensions.admin.base import ViewOnlyAdmin
from extensions.models import Delivery, EventProblem, Sink
from extensions.models.sinks import FILTERS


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
