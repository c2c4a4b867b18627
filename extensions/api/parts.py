"""What an extension has: the base of its lists, and the objects that it owns."""

from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.mixins import ListModelMixin

from extensions.api.views import Row, View, found
from extensions.models import Extension, InventoryItem


class PartView(View[Row]):
    """Whoever may see an extension may see its parts."""

    queryset: QuerySet[Row]

    def get_queryset(self) -> QuerySet[Row]:
        extensions = Extension.objects.visible_to(self.user).filter(cluster=self.cluster)
        return self.queryset.filter(extension=found(extensions, name=self.kwargs["name"]))


class ObjectSerializer(serializers.ModelSerializer[InventoryItem]):
    class Meta:
        model = InventoryItem
        fields = ("api_version", "kind", "namespace", "name", "uid", "health", "health_message")


class Objects(ListModelMixin, PartView[InventoryItem]):
    queryset = InventoryItem.objects.all()
    serializer_class = ObjectSerializer
