"""The revisions that wait for a person, on every cluster."""

from typing import Any

import django_filters as filters
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.revisions import approve_together
from extensions.api.inputs import Input
from extensions.api.pagination import MAX_LIMIT
from extensions.api.revisions import RevisionSerializer
from extensions.api.views import View, found
from extensions.models import Cluster, Extension, PendingApproval, Revision


class ApprovalSerializer(RevisionSerializer):
    cluster = serializers.CharField(source="extension.cluster.name")
    extension = serializers.CharField(source="extension.name")

    class Meta(RevisionSerializer.Meta):
        fields = ("cluster", "extension", *RevisionSerializer.Meta.fields)


class ApprovedSerializer(serializers.Serializer[Any]):
    approved = ApprovalSerializer(many=True)


class ApprovalFilter(filters.FilterSet):  # type: ignore[misc]
    cluster = filters.CharFilter("extension__cluster__name")
    package = filters.CharFilter()


class ReviewedRevision(Input):
    cluster = serializers.CharField()
    extension = serializers.CharField()
    number = serializers.IntegerField(min_value=1)
    digest = serializers.CharField(help_text="Of the revision as it was read.")


class JointConsent(Input):
    revisions = serializers.ListField(child=ReviewedRevision(), min_length=1, max_length=MAX_LIMIT)
    note = serializers.CharField(required=False, allow_blank=True)


class Approvals(ListModelMixin, View[Revision]):
    queryset = PendingApproval.objects.select_related("extension__cluster")
    serializer_class = ApprovalSerializer
    filterset_class = ApprovalFilter
    refusals = {"approve": (404, 412)}

    @extend_schema(request=JointConsent, responses=ApprovedSerializer)
    def approve(self, request: Request) -> Response:
        """Approve several revisions. If one cannot be approved, none is."""
        values = JointConsent.read(self.body)
        reviewed = [(self._revision(named), named["digest"]) for named in values["revisions"]]
        approved = approve_together(self.user, reviewed, values.get("note", ""))
        return Response(ApprovedSerializer({"approved": approved}).data)

    def _revision(self, named: dict[str, Any]) -> Revision:
        cluster = found(Cluster.objects.visible_to(self.user), name=named["cluster"])
        extension = found(Extension.objects.visible_to(self.user).filter(cluster=cluster), name=named["extension"])
        return found(extension.revisions.all(), number=named["number"])
