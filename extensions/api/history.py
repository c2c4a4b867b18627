"""Events and permission audits. The filters go by name, so they work after a deletion."""

import django_filters as filters
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin

from extensions.api.pagination import NewestFirst
from extensions.api.views import View
from extensions.models import Audit, Event

COMMON_FIELDS = ("id", "created_at", "cluster", "extension")


class HistoryFilter(filters.FilterSet):  # type: ignore[misc]
    cluster = filters.CharFilter()
    extension = filters.CharFilter()
    since = filters.IsoDateTimeFilter("created_at", "gte")


class EventFilter(HistoryFilter):
    class Meta:
        model = Event
        fields = ("kind", "reason", "type", "actor")


class EventSerializer(serializers.ModelSerializer[Event]):
    class Meta:
        model = Event
        fields = (
            *COMMON_FIELDS,
            "kind",
            "name",
            "reason",
            "type",
            "message",
            "actor",
            "changes",
            "count",
            "last_seen_at",
        )


class Events(ListModelMixin, View[Event]):
    queryset = Event.objects.all()
    serializer_class = EventSerializer
    pagination_class = NewestFirst
    filterset_class = EventFilter


class AuditFilter(HistoryFilter):
    class Meta:
        model = Audit
        fields = ("service_account",)


class AuditSerializer(serializers.ModelSerializer[Audit]):
    class Meta:
        model = Audit
        fields = (*COMMON_FIELDS, "service_account", "revision", "required", "missing")


class Audits(ListModelMixin, View[Audit]):
    queryset = Audit.objects.all()
    serializer_class = AuditSerializer
    pagination_class = NewestFirst
    filterset_class = AuditFilter
