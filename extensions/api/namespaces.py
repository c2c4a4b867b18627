"""A cluster's target namespaces."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.namespaces import delete_namespace, register_namespace
from extensions.api.inputs import ByName, Input
from extensions.api.views import View
from extensions.models import TargetNamespace


class NamespaceSerializer(serializers.ModelSerializer[TargetNamespace]):
    cluster = ByName(read_only=True)

    class Meta:
        model = TargetNamespace
        fields = ("name", "cluster", "created_at")


class NewNamespace(Input):
    name = serializers.CharField()


class Namespaces(ListModelMixin, RetrieveModelMixin, View[TargetNamespace]):
    queryset = TargetNamespace.objects.select_related("cluster")
    serializer_class = NamespaceSerializer

    @extend_schema(request=NewNamespace)
    def create(self, request: Request, **route: Any) -> Response:
        return self.show(register_namespace(self.user, self.cluster, **NewNamespace.read(self.body)), 201)

    def destroy(self, request: Request, **route: Any) -> Response:
        delete_namespace(self.user, self.get_object())
        return Response(status=204)
