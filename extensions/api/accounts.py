"""A cluster's target namespaces and installer accounts."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.accounts import (
    accept_replacement,
    delete_account,
    delete_namespace,
    register_account,
    register_namespace,
    update_account,
)
from extensions.api.inputs import ByName, Input, TeamField
from extensions.api.lists import texts
from extensions.api.views import View
from extensions.models import Approval, ServiceAccount, TargetNamespace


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


class ServiceAccountSerializer(serializers.ModelSerializer[ServiceAccount]):
    cluster = ByName(read_only=True)
    teams = ByName(many=True, read_only=True)
    namespaces = ByName(many=True, read_only=True)
    approvers = ByName(many=True, read_only=True)

    class Meta:
        model = ServiceAccount
        fields = (
            "namespace",
            "name",
            "cluster",
            "teams",
            "namespaces",
            "approvers",
            *ServiceAccount.PLAIN_SETTINGS,
            "uid",
            "replacement_uid",
            "created_at",
        )


@extend_schema_field(str)
class NamespaceField(ByName):
    default_error_messages = {"does_not_exist": "{value} is not a target namespace of this cluster. Register it first."}

    def get_queryset(self) -> QuerySet[TargetNamespace]:
        return TargetNamespace.objects.visible_to(self.context["user"]).filter(cluster=self.context["cluster"])


class ServiceAccountChange(Input):
    teams = TeamField(many=True, required=False)
    namespaces = NamespaceField(many=True, required=False)
    cluster_wide = serializers.BooleanField(required=False)
    packages = texts(required=False)
    approvers = TeamField(many=True, required=False)
    approval_floor = serializers.ChoiceField(Approval.values, required=False)
    requires_second_person = serializers.BooleanField(required=False)
    trusts_teams = serializers.BooleanField(required=False)
    requires_lock = serializers.BooleanField(required=False)
    signing_keys = texts(required=False, help_text="Public keys in PEM, one in each entry.")


class NewServiceAccount(ServiceAccountChange):
    namespace = serializers.CharField()
    name = serializers.CharField()


class ServiceAccounts(ListModelMixin, RetrieveModelMixin, View[ServiceAccount]):
    queryset = ServiceAccount.objects.select_related("cluster").prefetch_related("teams", "namespaces", "approvers")
    serializer_class = ServiceAccountSerializer
    identified_by = ("namespace", "name")

    @extend_schema(request=NewServiceAccount)
    def create(self, request: Request, **route: Any) -> Response:
        values = NewServiceAccount.read(self.body, user=self.user, cluster=self.cluster)
        return self.show(register_account(self.user, self.cluster, **values), 201)

    @extend_schema(request=ServiceAccountChange)
    def partial_update(self, request: Request, **route: Any) -> Response:
        account = self.get_object()
        values = ServiceAccountChange.read(self.body, user=self.user, cluster=self.cluster)
        return self.show(update_account(self.user, account, **values))

    def destroy(self, request: Request, **route: Any) -> Response:
        delete_account(self.user, self.get_object())
        return Response(status=204)

    @extend_schema(request=None)
    def accept(self, request: Request, **route: Any) -> Response:
        """Trust the account that has replaced this one on the cluster."""
        return self.show(accept_replacement(self.user, self.get_object()))
