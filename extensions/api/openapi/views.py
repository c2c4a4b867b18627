"""Serving the document, and a viewer for it."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.renderers import OpenApiYamlRenderer2
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from extensions.api.openapi.document import document
from extensions.api.views import View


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
