"""Events and permission audits. The filters go by name, so they work after a deletion."""

from datetime import UTC, datetime
from typing import Any

import django_filters as filters
from django.db.models import QuerySet, Value
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request

from extensions.api.pagination import NewestFirst
from extensions.api.views import Export, View
from extensions.events.exports import EVENT_COLUMNS, export_events
from extensions.models import Audit, Event

COMMON_FIELDS = ("id", "created_at", "cluster", "extension")
EPOCH = datetime.fromtimestamp(0, UTC)


class HistoryFilter(filters.FilterSet):  # type: ignore[misc]
    cluster = filters.CharFilter()
    extension = filters.CharFilter()
    since = filters.IsoDateTimeFilter("created_at", method="_since")

    def _since(self, rows: QuerySet[Any], name: str, moment: datetime) -> QuerySet[Any]:
        # Postgres refuses an offset past 15:59, and converting to UTC can leave Python's range of years.
        return rows.filter(created_at__gte=Value(EPOCH) + (moment - EPOCH))


class EventFilter(HistoryFilter):
    evidence = filters.TypedChoiceFilter(
        choices=[("true", "true"), ("false", "false")], coerce=lambda text: text == "true"
    )

    class Meta:
        model = Event
        fields = ("kind", "reason", "type", "actor", "evidence")


class EventSerializer(serializers.ModelSerializer[Event]):
    class Meta:
        model = Event
        fields = EVENT_COLUMNS


class Events(ListModelMixin, View[Event]):
    queryset = Event.objects.all()
    serializer_class = EventSerializer
    pagination_class = NewestFirst
    filterset_class = EventFilter


class EventExport(Export[Event]):
    """Every event that the filters match, as one file."""

    queryset = Event.objects.all()
    filterset_class = EventFilter
    query_parameters = dict.fromkeys(("csv", "json"), tuple(EventFilter.base_filters))

    @extend_schema(filters=True, responses={(200, "text/csv"): OpenApiTypes.STR})
    def csv(self, request: Request) -> StreamingHttpResponse:
        """Export events as CSV."""
        return export_events(self.filter_queryset(self.get_queryset()), "csv")

    @extend_schema(filters=True, responses=EventSerializer(many=True))
    def json(self, request: Request) -> StreamingHttpResponse:
        """Export events as JSON."""
        return export_events(self.filter_queryset(self.get_queryset()), "json")


class AuditFilter(HistoryFilter):
    class Meta:
        model = Audit
        fields = ("service_account",)


class AuditSerializer(serializers.ModelSerializer[Audit]):
    class Meta:
        model = Audit
        fields = (*COMMON_FIELDS, "service_account", "revision", "needed", "missing")
        extra_kwargs = {"needed": {"source": "required"}}


class Audits(ListModelMixin, View[Audit]):
    queryset = Audit.objects.all()
    serializer_class = AuditSerializer
    pagination_class = NewestFirst
    filterset_class = AuditFilter
