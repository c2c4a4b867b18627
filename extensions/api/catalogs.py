"""Catalogs. A worker reads them, so an answer to a write does not yet describe the new content."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.catalogs import (
    MAX_UPLOAD_BYTES,
    delete_catalog,
    refresh_catalog,
    register_catalog,
    update_catalog,
)
from extensions.api.formats import MergePatchParser, ObjectParser, UploadParser
from extensions.api.inputs import Input
from extensions.api.views import View
from extensions.models import PRESETS, Catalog


class CatalogProblemSerializer(serializers.Serializer[Any]):
    place = serializers.CharField()
    message = serializers.CharField()


class CatalogStatusSerializer(serializers.ModelSerializer[Catalog]):
    problems = CatalogProblemSerializer(many=True, help_text="What was left out of the content, and why.")

    class Meta:
        model = Catalog
        fields = ("state", "message", "package_count", "digest", "refreshed_at", "problems")


class CatalogSerializer(serializers.ModelSerializer[Catalog]):
    status = CatalogStatusSerializer(source="*", read_only=True)

    class Meta:
        model = Catalog
        fields = ("name", "image", "url", "filename", "priority", "poll_minutes", "created_at", "status")


class CatalogChange(Input):
    image = serializers.CharField(required=False)
    url = serializers.CharField(required=False, help_text="Where catalogd serves it.")
    preset = serializers.ChoiceField(list(PRESETS), required=False, help_text="Stands for a well-known image.")
    file = serializers.FileField(required=False, help_text="An archive of a catalog's folder, or one file of it.")
    priority = serializers.IntegerField(required=False)
    poll_minutes = serializers.IntegerField(required=False, help_text="60 by default. With 0, on request only.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if preset := attrs.pop("preset", None):
            if attrs.keys() & {"image", "url", "file"}:
                raise ValidationError({"preset": "It stands for an image, so leave out image, url and file."})
            attrs["image"] = PRESETS[preset].image
        if "file" in attrs:
            attrs["filename"] = attrs["file"].name
        return attrs


class NewCatalog(CatalogChange):
    name = serializers.CharField()


class CatalogUploadParser(UploadParser):
    max_bytes = MAX_UPLOAD_BYTES


class Catalogs(ListModelMixin, RetrieveModelMixin, View[Catalog]):
    queryset = Catalog.objects.all()
    serializer_class = CatalogSerializer
    parser_classes = (ObjectParser, MergePatchParser, CatalogUploadParser)

    @extend_schema(request=NewCatalog)
    def create(self, request: Request) -> Response:
        """Give one of `image`, `url`, `preset` and `file` (256 MiB at most). A worker then reads it."""
        return self.show(register_catalog(self.user, **NewCatalog.read(self.body)), 201)

    @extend_schema(request=CatalogChange)
    def partial_update(self, request: Request, **route: Any) -> Response:
        return self.show(update_catalog(self.user, self.get_object(), **CatalogChange.read(self.body)))

    def destroy(self, request: Request, **route: Any) -> Response:
        """What was installed from it keeps running."""
        delete_catalog(self.user, self.get_object())
        return Response(status=204)

    @extend_schema(request=None, responses={202: CatalogSerializer})
    def refresh(self, request: Request, **route: Any) -> Response:
        """Ask for it to be read again now."""
        catalog = self.get_object()
        refresh_catalog(self.user, catalog)
        return self.show(catalog, 202)
