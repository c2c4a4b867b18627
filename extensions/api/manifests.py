"""Answers that kubectl can read: a YAML stream, or a JSON `List`."""

from collections.abc import Iterable, Mapping
from typing import Any

from rest_framework import serializers
from rest_framework.renderers import BaseRenderer, JSONRenderer
from rest_framework.response import Response

from extensions.manifests.contents import masked
from extensions.manifests.objects import Manifest
from extensions.manifests.yaml import write_documents


class YAMLStreamRenderer(BaseRenderer):
    media_type = "application/yaml"
    format = "yaml"

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        # With no body, the answer would lose its Content-Type.
        return write_documents(data["items"]).encode() or b"# No objects.\n"


class ManifestListSerializer(serializers.Serializer[Any]):
    apiVersion = serializers.CharField()  # noqa: N815
    kind = serializers.CharField()
    items = serializers.ListField(child=serializers.DictField())


# Options of a view that answers with `manifest_list`.
AS_MANIFESTS: dict[str, Any] = {
    "renderer_classes": (YAMLStreamRenderer, JSONRenderer),
    "serializer_class": ManifestListSerializer,
}


def manifest_list(manifests: Iterable[Manifest]) -> Response:
    return Response({"apiVersion": "v1", "kind": "List", "items": [masked(manifest) for manifest in manifests]})
