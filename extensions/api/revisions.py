"""An extension's revisions: deciding on them, and going back to one."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.revisions import approve_revision, reject_revision, roll_back
from extensions.api.extension_body import ExtensionSerializer
from extensions.api.inputs import Input
from extensions.api.manifests import manifest_list
from extensions.api.pagination import NewestFirst
from extensions.api.parts import PartView
from extensions.models import Revision
from extensions.planning.grants import revision_needs
from extensions.rbac.risks import Severity, installer_risks, operator_risks


class FindingSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    check = serializers.CharField()
    subject = serializers.CharField()
    message = serializers.CharField()
    blocks = serializers.BooleanField(help_text="Whether it stops the revision until it is waived.")
    details = serializers.ListField(child=serializers.CharField())


class WaiverSerializer(serializers.Serializer[Any]):
    by = serializers.CharField()
    at = serializers.DateTimeField()
    note = serializers.CharField()


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    findings = FindingSerializer(many=True)
    waivers = serializers.DictField(child=WaiverSerializer(), help_text="By the id of the finding.")

    class Meta:
        model = Revision
        fields = (
            "number",
            "digest",
            "bundle_digest",
            "package",
            "version",
            "image",
            "catalog",
            "install_mode",
            "warnings",
            "findings",
            "waivers",
            "created_at",
            "created_by",
            "authors",
            "rollback_of",
            "permissions_added",
            "permissions_removed",
            "waits_because",
            "decision",
            "decided_by",
            "decided_at",
            "note",
            "installed_at",
        )


class RiskSerializer(serializers.Serializer[Any]):
    code = serializers.CharField()
    severity = serializers.ChoiceField([severity.value for severity in Severity])
    title = serializers.CharField()
    explanation = serializers.CharField()
    evidence = serializers.ListField(child=serializers.CharField())
    amounts_to_admin = serializers.BooleanField()


class RisksSerializer(serializers.Serializer[Any]):
    operator = RiskSerializer(many=True)
    installer = RiskSerializer(many=True)


class Rejection(Input):
    note = serializers.CharField(required=False, allow_blank=True)


class Consent(Rejection):
    digest = serializers.CharField(required=False, help_text="Approve only if the revision has this digest.")


class Revisions(ListModelMixin, RetrieveModelMixin, PartView[Revision]):
    queryset = Revision.objects.all()
    serializer_class = RevisionSerializer
    pagination_class = NewestFirst
    identified_by = ("number",)

    def manifests(self, request: Request, **route: Any) -> Response:
        """The objects of this revision."""
        return manifest_list(self.get_object().manifests)

    @extend_schema(responses=RisksSerializer)
    def risks(self, request: Request, **route: Any) -> Response:
        """What the operator could do, and what its installer could, the gravest first."""
        revision = self.get_object()
        risks = {
            "operator": operator_risks(revision.manifests),
            "installer": installer_risks(revision_needs(revision.extension, revision, ())),
        }
        return Response({whose: [risk.as_json() for risk in found] for whose, found in risks.items()})

    @extend_schema(request=Consent)
    def approve(self, request: Request, **route: Any) -> Response:
        """Let a waiting or rejected revision be installed."""
        return self.show(approve_revision(self.user, self.get_object(), **Consent.read(self.body)))

    @extend_schema(request=Rejection)
    def reject(self, request: Request, **route: Any) -> Response:
        """Refuse a waiting revision. What is installed stays."""
        return self.show(reject_revision(self.user, self.get_object(), **Rejection.read(self.body)))

    @extend_schema(request=None, responses={202: ExtensionSerializer})
    def rollback(self, request: Request, **route: Any) -> Response:
        """Go back to this revision, and stay there until the extension is released. Data is not rolled back."""
        return Response(ExtensionSerializer(roll_back(self.user, self.get_object())).data, 202)
