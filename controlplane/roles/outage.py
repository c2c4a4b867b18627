"""The page for a request that failed, which says so where Postgres is the cause."""

import sys
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

from extensions.models.database import RETRY_SECONDS, is_outage


def server_error(request: HttpRequest) -> HttpResponse:
    """Not a middleware, which would miss the errors of the others: reading the session is the first to fail."""
    if not is_outage(sys.exception()):
        return defaults.server_error(request)
    headers = {"Retry-After": str(RETRY_SECONDS), "Cache-Control": "no-store"}
    return HttpResponse(render_to_string("503.html"), status=HTTPStatus.SERVICE_UNAVAILABLE, headers=headers)
