"""Clusters. A credential goes in, and never comes out."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.clusters import delete_cluster, register_cluster, update_cluster
from extensions.api.inputs import Input, TeamField
from extensions.api.manifests import manifest_list
from extensions.api.views import View
from extensions.models import Cluster
from extensions.rbac.identity import identity_manifests


class ClusterSerializer(serializers.ModelSerializer[Cluster]):
    administrators = TeamField(many=True)

    class Meta:
        model = Cluster
        fields = ("name", "server", "in_cluster", "identity", "kubernetes_version", "administrators", "created_at")


class ClusterChange(Input):
    kubeconfig = serializers.CharField(required=False, write_only=True, trim_whitespace=False)
    administrators = TeamField(many=True, required=False)


class NewCluster(ClusterChange):
    name = serializers.CharField()
    in_cluster = serializers.BooleanField(required=False)


class Clusters(ListModelMixin, RetrieveModelMixin, View[Cluster]):
    queryset = Cluster.objects.prefetch_related("administrators")
    serializer_class = ClusterSerializer

    @extend_schema(request=NewCluster)
    def create(self, request: Request) -> Response:
        return self.show(register_cluster(self.user, **NewCluster.read(self.body)), 201)

    @extend_schema(request=ClusterChange)
    def partial_update(self, request: Request, **route: Any) -> Response:
        return self.show(update_cluster(self.user, self.get_object(), **ClusterChange.read(self.body)))

    def destroy(self, request: Request, **route: Any) -> Response:
        delete_cluster(self.user, self.get_object())
        return Response(status=204)

    def identity(self, request: Request) -> Response:
        """A manifest that gives Leastwise an identity on a cluster, with no right but writing its own Events."""
        return manifest_list(identity_manifests())
