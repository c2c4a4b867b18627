"""The packages of catalogs, and which version of one would be chosen."""

from typing import Any

import django_filters as filters
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.actions.errors import ConflictError, blaming
from extensions.api.inputs import ByName, SearchFilter
from extensions.api.lists import mappings, texts
from extensions.api.views import View, found
from extensions.catalogs.resolution import Installed, Resolution, resolve
from extensions.catalogs.versions import Version, parse_user_range
from extensions.errors import InputError
from extensions.models import Catalog, CatalogPackage


class EdgeSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="The entry that it leads to.")
    replaces = serializers.CharField()
    skips = texts()
    skip_range = serializers.CharField()


class ChannelSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    deprecation = serializers.CharField()
    edges = EdgeSerializer(many=True)


class EntrySerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    version = serializers.CharField()
    image = serializers.CharField()
    deprecation = serializers.CharField()
    install_modes = texts()
    min_kube_version = serializers.CharField()
    requirements = mappings(help_text="As OLM properties.")
    provided_apis = serializers.ListField(child=texts(), help_text="Each is a group, a version and a kind.")


class PackageSummarySerializer(serializers.ModelSerializer[CatalogPackage]):
    catalog = ByName(read_only=True)
    categories = texts()

    class Meta:
        model = CatalogPackage
        fields: tuple[str, ...] = (
            "name",
            "catalog",
            "display_name",
            "summary",
            "provider",
            "categories",
            "latest_version",
        )


class PackageSerializer(PackageSummarySerializer):
    description = serializers.CharField(source="package.description")
    default_channel = serializers.CharField(source="package.default_channel")
    deprecation = serializers.CharField(source="package.deprecation")
    channels = serializers.SerializerMethodField()
    entries = serializers.SerializerMethodField()

    class Meta(PackageSummarySerializer.Meta):
        fields = (
            *PackageSummarySerializer.Meta.fields,
            *("description", "default_channel", "deprecation", "channels", "entries"),
        )

    @extend_schema_field(ChannelSerializer(many=True))
    def get_channels(self, row: CatalogPackage) -> Any:
        return ChannelSerializer(list(row.package.channels.values()), many=True).data

    @extend_schema_field(EntrySerializer(many=True))
    def get_entries(self, row: CatalogPackage) -> Any:
        entries = sorted(row.package.entries.values(), key=lambda entry: Version.parse(entry.version), reverse=True)
        return EntrySerializer(entries, many=True).data


class PackageFilter(SearchFilter):
    catalog = filters.CharFilter("catalog__name")


class ResolveQuery(serializers.Serializer[Any]):
    channel = texts(default=list, help_text="May be repeated. With none, the default one.")
    version = serializers.CharField(required=False, max_length=64, help_text="A version, or a range.")
    installed = serializers.CharField(required=False, max_length=64, help_text="The version to upgrade from.")
    self_certified = serializers.BooleanField(default=False, help_text="Move without a path in the catalog.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        for field, parse in (("version", parse_user_range), ("installed", Version.parse)):
            if field in attrs:
                with blaming(field):
                    parse(attrs[field])
        return attrs


class ResolutionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(source="bundle.name")
    version = serializers.CharField(source="bundle.version")
    path = serializers.SerializerMethodField(help_text="The version of each hop. Empty where the installed one stays.")
    explanation = texts()

    def get_path(self, resolution: Resolution) -> list[str]:
        return [hop.version for hop in resolution.path]


class PackageSearch(ListModelMixin, View[CatalogPackage]):
    queryset = CatalogPackage.objects.for_lists()
    serializer_class = PackageSummarySerializer
    filterset_class = PackageFilter


class Packages(RetrieveModelMixin, View[CatalogPackage]):
    queryset = CatalogPackage.objects.select_related("catalog")
    serializer_class = PackageSerializer
    query_parameters = {"resolve": tuple(ResolveQuery().fields)}
    refusals = {"resolve": (409,)}

    def get_queryset(self) -> QuerySet[CatalogPackage]:
        catalog = found(Catalog.objects.visible_to(self.user), name=self.kwargs["catalog"])
        return super().get_queryset().filter(catalog=catalog)

    @extend_schema(parameters=[ResolveQuery], responses=ResolutionSerializer)
    def resolve(self, request: Request, **route: Any) -> Response:
        """The version that an extension would end on, the way there, and why."""
        package, asked = self.get_object().package, self.query(ResolveQuery)
        try:
            resolution = resolve(
                package,
                channels=asked["channel"],
                version=asked.get("version", ""),
                installed=Installed(asked["installed"]) if "installed" in asked else None,
                self_certified=asked["self_certified"],
            )
        except InputError as error:
            raise ConflictError(str(error)) from None
        return Response(ResolutionSerializer(resolution).data)
