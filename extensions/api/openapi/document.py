"""The whole document, and a viewer for it."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiYamlRenderer2
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.api.errors import CODES
from extensions.api.formats import YAMLStreamRenderer
from extensions.api.openapi.examples import EXAMPLES
from extensions.api.openapi.shapes import TEXT, TEXTS
from extensions.api.openapi.words import ERRORS, INTRODUCTION, TAGS
from extensions.api.views import View
from extensions.manifests.yaml import write_documents

FILE_ONLY = "multipart/form-data"


@cache
def document() -> dict[str, Any]:
    generated = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    result: dict[str, Any] = json.loads(json.dumps(generated))  # so that no two places share a value
    result["info"]["description"] = INTRODUCTION
    result["tags"] = [{"name": name, "description": description} for name, description in TAGS.items()]
    for body in _bodies(result):
        _describe(body, result["components"]["schemas"])
    result["components"]["responses"] = {str(status): _error(status) for status in ERRORS}
    return result


def _bodies(result: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Each request and answer that has content, by media type."""
    for methods in result["paths"].values():
        for operation in methods.values():
            bodies = (operation.get("requestBody", {}), *operation["responses"].values())
            yield from (body["content"] for body in bodies if "content" in body)


def _describe(content: dict[str, Any], schemas: dict[str, Any]) -> None:
    for media_type, media in content.items():
        name = media["schema"].get("$ref", "").rpartition("/")[2]
        if name == "ManifestList" and media_type == YAMLStreamRenderer.media_type:
            media["schema"] = {"description": "A stream of Kubernetes manifests, one document each. It may be empty."}
            media["example"] = write_documents(EXAMPLES[name]["items"])
            continue
        if name in EXAMPLES:
            media["example"] = EXAMPLES[name]
        if media_type != FILE_ONLY and name in schemas:
            _leave_out_files(media, schemas[name])


def _leave_out_files(media: dict[str, Any], schema: dict[str, Any]) -> None:
    fields = schema.get("properties", {})
    if (plain := {name: field for name, field in fields.items() if field.get("format") != "binary"}) != fields:
        media["schema"] = schema | {"properties": plain}


def _error(status: int) -> dict[str, Any]:
    description, message = ERRORS[status]
    properties = {
        "code": TEXT | {"enum": [CODES[status]]},
        "message": TEXT | {"description": "For people. Its wording may change."},
        "fields": {"type": "object", "additionalProperties": TEXTS},
    }
    field, _, problem = message.partition(": ")
    media = {
        "schema": {"type": "object", "required": list(properties), "properties": properties},
        "example": {"code": CODES[status], "message": message, "fields": {field: [problem]} if problem else {}},
    }
    answer: dict[str, Any] = {"description": description, "content": {"application/json": media}}
    if status in (429, 503):
        wait = {"description": "Seconds to wait.", "required": True, "schema": {"type": "integer", "minimum": 1}}
        answer["headers"] = {"Retry-After": wait}
    return answer


class Schema(View[Any]):
    renderer_classes = (JSONRenderer, OpenApiYamlRenderer2)

    @extend_schema(responses=OpenApiTypes.OBJECT)
    def read(self, request: Request) -> Response:
        """This OpenAPI document."""
        return Response(document())


@require_safe
def viewer(request: HttpRequest) -> HttpResponse:
    """A page, so it takes a session. It carries the document, because the API takes none."""
    return render(request, "api/docs.html", {"document": document()})
