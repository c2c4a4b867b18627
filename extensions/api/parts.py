"""What an extension has: its revisions, and the objects that it owns."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin, RetrieveModelMixin
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.api.manifests import manifest_list
from extensions.api.pagination import NewestFirst
from extensions.api.views import Row, View, found
from extensions.models import Extension, InventoryItem, Revision


class PartView(View[Row]):
    """Whoever may see an extension may see its parts."""

    queryset: QuerySet[Row]

    def get_queryset(self) -> QuerySet[Row]:
        extensions = Extension.objects.visible_to(self.user).filter(cluster=self.cluster)
        return self.queryset.filter(extension=found(extensions, name=self.kwargs["name"]))


class RevisionSerializer(serializers.ModelSerializer[Revision]):
    class Meta:
        model = Revision
        fields = (
            "number",
            "digest",
            "bundle_digest",
            "package",
            "version",
            "install_mode",
            "warnings",
            "created_at",
            "created_by",
        )


class Revisions(ListModelMixin, RetrieveModelMixin, PartView[Revision]):
    queryset = Revision.objects.all()
    serializer_class = RevisionSerializer
    pagination_class = NewestFirst
    identified_by = ("number",)

    def manifests(self, request: Request, **route: Any) -> Response:
        """The objects of this revision."""
        return manifest_list(self.get_object().manifests)


class ObjectSerializer(serializers.ModelSerializer[InventoryItem]):
    class Meta:
        model = InventoryItem
        fields = ("api_version", "kind", "namespace", "name", "uid", "health", "health_message")


class Objects(ListModelMixin, PartView[InventoryItem]):
    queryset = InventoryItem.objects.all()
    serializer_class = ObjectSerializer
