"""An extension as REST shows it: its declaration, and keys that only Leastwise writes."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.extensions import OpenApiSerializerExtension
from rest_framework import serializers

from extensions.actions.declarations import SCHEMA
from extensions.models import Extension

WITH_MICROSECONDS = "%Y-%m-%dT%H:%M:%S.%fZ"  # two passes within a second must differ


class StatusSerializer(serializers.ModelSerializer[Extension]):
    next_step = serializers.CharField()
    installed_version = serializers.CharField(allow_null=True)
    pinned_revision = serializers.IntegerField(source="pinned_revision.number", allow_null=True)
    reconciled_at = serializers.DateTimeField(format=WITH_MICROSECONDS, allow_null=True)

    class Meta:
        model = Extension
        fields = (
            "state",
            "reason",
            "message",
            "next_step",
            "installed_version",
            "catalog",
            "image",
            "resolution",
            "pinned_revision",
            "paused_by",
            "observed_generation",
            "reconciled_at",
            "conditions",
        )


class ExtensionSerializer(serializers.Serializer[Extension]):
    name = serializers.CharField(read_only=True)
    cluster = serializers.CharField(source="cluster.name", read_only=True)
    generation = serializers.IntegerField(read_only=True)
    status = StatusSerializer(source="*", read_only=True)

    def to_representation(self, instance: Extension) -> dict[str, Any]:
        shown = super().to_representation(instance)
        status = shown.pop("status")
        return shown | instance.declaration() | {"status": status}


class ExtensionSchema(OpenApiSerializerExtension):  # type: ignore[no-untyped-call]
    target_class = ExtensionSerializer

    def map_serializer(self, auto_schema: Any, direction: str) -> dict[str, Any]:
        # A request may hold the read-only keys too.
        read_only = auto_schema._map_serializer(ExtensionSerializer, "response", bypass_extensions=True)["properties"]
        declaration = _as_patch(SCHEMA) if self.target.partial and direction == "request" else SCHEMA
        schema = declaration | {"properties": read_only | declaration["properties"]}
        return schema | {"required": list(schema["properties"])} if direction == "response" else schema


def _as_patch(schema: dict[str, Any]) -> dict[str, Any]:
    """In a merge patch, any field may be left out, or be null to restore its default."""
    patch = {key: value for key, value in schema.items() if key not in ("required", "default")}
    if "enum" in patch:
        patch["enum"] = [*patch["enum"], None]
    if "properties" in patch:
        patch["properties"] = {name: _as_patch(rule) | {"nullable": True} for name, rule in patch["properties"].items()}
    return patch


def declared(body: Mapping[str, Any]) -> dict[str, Any]:
    """A body without its read-only keys, so that what GET gave can be sent back."""
    read_only = ExtensionSerializer().fields
    return {key: value for key, value in body.items() if key not in read_only}
