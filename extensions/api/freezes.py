"""Freezes of one cluster, or of every one."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.pausing import freeze, lift_freeze
from extensions.api.inputs import ByName, Input
from extensions.api.pagination import NewestFirst
from extensions.api.views import View
from extensions.models import Cluster, Freeze


class FreezeSerializer(serializers.ModelSerializer[Freeze]):
    cluster = ByName(read_only=True, allow_null=True)

    class Meta:
        model = Freeze
        fields = ("id", "cluster", "note", "created_by", "created_at")


@extend_schema_field(str)
class ClusterField(ByName):
    default_error_messages = {"does_not_exist": "There is no cluster {value} that you may see."}

    def get_queryset(self) -> QuerySet[Cluster]:
        return Cluster.objects.visible_to(self.context["user"])

    def run_validation(self, data: Any = serializers.empty) -> Any:
        """DRF reads an empty name as null, so a script's unset variable would freeze every cluster."""
        return self.to_internal_value(data) if data == "" else super().run_validation(data)


class NewFreeze(Input):
    cluster = ClusterField(default=None, allow_null=True, help_text="With none, every cluster.")
    note = serializers.CharField(required=False, allow_blank=True, max_length=Freeze._meta.get_field("note").max_length)


class Freezes(ListModelMixin, RetrieveModelMixin, View[Freeze]):
    queryset = Freeze.objects.select_related("cluster")
    serializer_class = FreezeSerializer
    pagination_class = NewestFirst
    identified_by = ("id",)

    @extend_schema(request=NewFreeze)
    def create(self, request: Request) -> Response:
        return self.show(freeze(self.user, **NewFreeze.read(self.body, user=self.user)), 201)

    def destroy(self, request: Request, **route: Any) -> Response:
        """Lift the freeze."""
        lift_freeze(self.user, self.get_object())
        return Response(status=204)
