"""An extension's revisions: deciding on them, and going back to one."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.revisions import approve_revision, reject_revision, roll_back, waive_finding
from extensions.api.extensions import ExtensionSerializer
from extensions.api.formats import manifest_list
from extensions.api.inputs import Input
from extensions.api.lists import texts
from extensions.api.pagination import NewestFirst
from extensions.api.parts import PartView
from extensions.api.plans import FindingSerializer, LookupSerializer, PlanSerializer, RiskSerializer, WaiverSerializer
from extensions.models import Revision
from extensions.planning.grants import revision_installer_risks
from extensions.planning.plans import plan_of
from extensions.rbac.risks import operator_risks


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    lookups = LookupSerializer(source="reads", many=True, help_text="What its chart reads from the cluster.")
    signed_by = texts(allow_null=True, help_text="The fingerprints of the keys that signed it. Null if not verified.")
    findings = FindingSerializer(many=True)
    waivers = serializers.DictField(child=WaiverSerializer(), help_text="By the id of the finding.")

    class Meta:
        model = Revision
        fields: tuple[str, ...] = (
            "number",
            "digest",
            "review_digest",
            "bundle_digest",
            "package",
            "version",
            "image",
            "catalog",
            "format",
            "install_mode",
            "lookups",
            "provisional",
            "signed_by",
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
            "failure",
        )


class RisksSerializer(serializers.Serializer[Any]):
    operator = RiskSerializer(many=True)
    installer = RiskSerializer(many=True)


class Rejection(Input):
    note = serializers.CharField(required=False, allow_blank=True)


class Consent(Rejection):
    digest = serializers.CharField(
        required=False, help_text="Approve only if the revision has this `digest` or `review_digest`."
    )


class Justification(Input):
    note = serializers.CharField(help_text="Why it is safe to go ahead.")


class Revisions(ListModelMixin, RetrieveModelMixin, PartView[Revision]):
    queryset = Revision.objects.all()
    serializer_class = RevisionSerializer
    pagination_class = NewestFirst
    identified_by = ("number",)
    refusals = {"approve": (412,)}

    def manifests(self, request: Request, **route: Any) -> Response:
        """The objects of this revision."""
        return manifest_list(self.get_object().shown)

    @extend_schema(responses=RisksSerializer)
    def risks(self, request: Request, **route: Any) -> Response:
        """What the operator could do, and what its installer could, the gravest first."""
        revision = self.get_object()
        risks = {
            "operator": operator_risks(revision.shown),
            "installer": revision_installer_risks(revision.extension, revision),
        }
        return Response({whose: [risk.as_json() for risk in found] for whose, found in risks.items()})

    @extend_schema(responses=PlanSerializer)
    def plan(self, request: Request, **route: Any) -> Response:
        """What it would change, against the revision that is on the cluster now."""
        revision = self.get_object()
        return Response(PlanSerializer(plan_of(revision.extension, revision)).data)

    @extend_schema(request=Justification)
    def waive(self, request: Request, finding: str, **route: Any) -> Response:
        """Let the revision go ahead despite one finding."""
        return self.show(waive_finding(self.user, self.get_object(), finding, **Justification.read(self.body)))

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
