"""Uploaded bundles."""

from functools import cached_property
from typing import Any

from django.contrib.auth.models import Group
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.bundles import delete_bundle, upload_bundle
from extensions.api.formats import UploadParser
from extensions.api.inputs import Input, OwnTeamField
from extensions.api.views import View
from extensions.models import Bundle
from extensions.models.base import reads_everything


class BundleSerializer(serializers.ModelSerializer[Bundle]):
    teams = serializers.SerializerMethodField()

    class Meta:
        model = Bundle
        fields = (
            "digest",
            "format",
            "package",
            "version",
            "display_name",
            "description",
            "install_modes",
            "warnings",
            "teams",
            "created_at",
        )

    def get_teams(self, bundle: Bundle) -> list[str]:
        """Who else has uploaded the same content is not for a member to learn."""
        user = self.context["request"].user
        return sorted(team.name for team in bundle.teams.all() if reads_everything(user) or team in self._own_teams)

    @cached_property
    def _own_teams(self) -> set[Group]:
        return set(self.context["request"].user.groups.all())


class Upload(Input):
    file = serializers.FileField(help_text="A tar, tar.gz or zip archive, or one file of manifests.")
    team = OwnTeamField(required=False, allow_null=True)


class Bundles(ListModelMixin, RetrieveModelMixin, View[Bundle]):
    """The list leaves out what came from a catalog or an image. Its digest still finds it."""

    queryset = Bundle.objects.prefetch_related("teams")
    serializer_class = BundleSerializer
    parser_classes = (UploadParser,)
    identified_by = ("digest",)

    def filter_queryset(self, queryset: Any) -> Any:
        return super().filter_queryset(queryset.uploads())

    @extend_schema(request=Upload, responses={200: BundleSerializer, 201: BundleSerializer})
    def create(self, request: Request) -> Response:
        """Upload at most 64 MiB. The answer is 201 if the content is new, and 200 if it is known."""
        values = Upload.read(self.body, user=self.user)
        bundle, created = upload_bundle(self.user, filename=values["file"].name, **values)
        return self.show(bundle, 201 if created else 200)

    def destroy(self, request: Request, **route: Any) -> Response:
        delete_bundle(self.user, self.get_object())
        return Response(status=204)
