"""What others did to an extension's objects, and how each kind is observed."""

from rest_framework import serializers
from rest_framework.mixins import ListModelMixin

from extensions.api.pagination import NewestFirst
from extensions.api.parts import PartView
from extensions.models import Drift, Observation


class DriftSerializer(serializers.ModelSerializer[Drift]):
    class Meta:
        model = Drift
        fields = (
            "id",
            "group",
            "kind",
            "namespace",
            "name",
            "deleted",
            "changes",
            "managers",
            "seen_at",
            "ended_at",
            "repaired",
        )


class Drifts(ListModelMixin, PartView[Drift]):
    queryset = Drift.objects.all()
    serializer_class = DriftSerializer
    pagination_class = NewestFirst


class ObservationSerializer(serializers.ModelSerializer[Observation]):
    class Meta:
        model = Observation
        fields = ("group", "kind", "namespace", "method", "explanation")
        extra_kwargs = {"explanation": {"source": "why"}}


class Observations(ListModelMixin, PartView[Observation]):
    queryset = Observation.objects.all()
    serializer_class = ObservationSerializer
