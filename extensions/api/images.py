"""The inventory of images."""

import django_filters as filters
from django.db.models import Q, QuerySet
from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.mixins import ListModelMixin
from rest_framework.request import Request

from extensions.api.views import Export, View
from extensions.errors import InputError
from extensions.events.exports import IMAGE_COLUMNS, export_images
from extensions.models import RunningImage
from extensions.registry.references import parse_reference

Rows = QuerySet[RunningImage]


class ImageFilter(filters.FilterSet):  # type: ignore[misc]
    cluster = filters.CharFilter("extension__cluster__name")
    extension = filters.CharFilter("extension__name")
    image = filters.CharFilter(method="_image", help_text="A repository, and optionally a tag or a digest.")
    digest = filters.CharFilter()
    search = filters.CharFilter(method="_search", help_text="Words, each in the image, its digest or where it runs.")

    def _image(self, rows: Rows, name: str, image: str) -> Rows:
        try:
            wanted = parse_reference(image)
        except InputError as error:
            raise ValidationError({"image": list(error.problems)}) from None
        rows = rows.filter(repository=wanted.name)
        if wanted.digest:
            return rows.filter(digest=wanted.digest)
        return rows.filter(tag=wanted.tag) if image.endswith(f":{wanted.tag}") else rows

    def _search(self, rows: Rows, name: str, words: str) -> Rows:
        for word in words.split():
            rows = rows.filter(Q(*((f"{field}__icontains", word) for field in RunningImage.SEARCHED), _connector=Q.OR))
        return rows


class ImageSerializer(serializers.ModelSerializer[RunningImage]):
    cluster = serializers.CharField(source="cluster_name")
    extension = serializers.CharField(source="extension_name")

    class Meta:
        model = RunningImage
        fields = IMAGE_COLUMNS


class Images(ListModelMixin, View[RunningImage]):
    queryset = RunningImage.objects.with_names()
    serializer_class = ImageSerializer
    filterset_class = ImageFilter


class ImageExport(Export[RunningImage]):
    """Every image that the filters match, as one file."""

    queryset = RunningImage.objects.all()
    filterset_class = ImageFilter
    query_parameters = {"csv": tuple(ImageFilter.base_filters)}

    @extend_schema(filters=True, responses={(200, "text/csv"): OpenApiTypes.STR})
    def csv(self, request: Request) -> StreamingHttpResponse:
        """Export images as CSV."""
        return export_images(self.filter_queryset(self.get_queryset()))
