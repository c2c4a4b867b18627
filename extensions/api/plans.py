"""What a declaration, an adoption or an uninstall would do, and consent to an adoption."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.adoption import adopt, plan_adoption
from extensions.actions.errors import ConflictError
from extensions.actions.extensions import plan_removal
from extensions.actions.previews import preview_extension
from extensions.api.extension_body import ExtensionSerializer, declared
from extensions.api.inputs import Input
from extensions.api.plan_bodies import AdoptionSerializer, ModesSerializer, PreviewSerializer, RemovalSerializer
from extensions.api.views import View
from extensions.models import Extension, UninstallPolicy
from extensions.planning.drafts import declared_revision, mode_risks


class AdoptionConsent(Input):
    digest = serializers.CharField(required=False, help_text="Adopt only if the plan still has this digest.")


class RemovalQuery(serializers.Serializer[Any]):
    policy = serializers.ChoiceField(UninstallPolicy.choices, required=False, help_text="With none, the declared one.")


class Plans(View[Extension]):
    queryset = Extension.objects.select_related("cluster", "service_account")
    query_parameters = {"removal": ("policy",)}
    refusals = {"adoption": (403, 409), "adopt": (412,), "modes": (409,)}

    @extend_schema(request=ExtensionSerializer, responses=PreviewSerializer)
    def plan(self, request: Request, name: str, **route: Any) -> Response:
        """What PUT would lead to with this body. Nothing is declared.

        It needs the same access as PUT. While it is blocked by `SourcePending`, an image is being pulled: ask again.
        """
        return Response(PreviewSerializer(preview_extension(self.user, self.cluster, name, declared(self.body))).data)

    @extend_schema(responses=ModesSerializer)
    def modes(self, request: Request, **route: Any) -> Response:
        """The operator's risks in each install mode that its bundle supports."""
        extension = self.get_object()
        if not (revision := declared_revision(extension)):
            raise ConflictError(f"{extension} is pinned, or its declaration has not been rendered yet.")
        modes = {mode: [risk.as_json() for risk in risks] for mode, risks in mode_risks(extension, revision).items()}
        return Response({"install_mode": revision.install_mode, "modes": modes})

    @extend_schema(responses=AdoptionSerializer)
    def adoption(self, request: Request, **route: Any) -> Response:
        """The live objects that it would take over, from whom, and what would change in them."""
        return Response(AdoptionSerializer(plan_adoption(self.user, self.get_object())).data)

    @extend_schema(request=AdoptionConsent, responses={202: AdoptionSerializer})
    def adopt(self, request: Request, **route: Any) -> Response:
        """Let it take over the objects of its adoption plan."""
        plan = adopt(self.user, self.get_object(), **AdoptionConsent.read(self.body))
        return Response(AdoptionSerializer(plan).data, 202)

    @extend_schema(parameters=[RemovalQuery], responses=RemovalSerializer)
    def removal(self, request: Request, **route: Any) -> Response:
        """What an uninstall would delete and keep."""
        extension = self.get_object()
        policy = self.query(RemovalQuery).get("policy", extension.uninstall)
        return Response(RemovalSerializer(plan_removal(self.user, extension, policy)).data)
