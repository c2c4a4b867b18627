"""One shape for every error: a code from a closed list, a message, and the problems of each field."""

import logging
from collections.abc import Iterator, Mapping
from http import HTTPStatus
from typing import Any

from django.core import exceptions as django_errors
from django.http import Http404
from rest_framework import exceptions, serializers
from rest_framework.renderers import JSONRenderer
from rest_framework.response import Response
from rest_framework.settings import api_settings

from extensions.actions.errors import ConflictError, StaleError, refusal_for
from extensions.events.evidence import note_denial
from extensions.models.database import RETRY_SECONDS, is_outage
from extensions.models.fields import storable

log = logging.getLogger(__name__)

CODES: dict[int, str] = {
    HTTPStatus.BAD_REQUEST: "invalid",
    HTTPStatus.UNAUTHORIZED: "unauthenticated",
    HTTPStatus.FORBIDDEN: "forbidden",
    HTTPStatus.NOT_FOUND: "not_found",
    HTTPStatus.METHOD_NOT_ALLOWED: "method_not_allowed",
    HTTPStatus.NOT_ACCEPTABLE: "not_acceptable",
    HTTPStatus.CONFLICT: "conflict",
    HTTPStatus.PRECONDITION_FAILED: "stale",
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: "too_large",
    HTTPStatus.UNSUPPORTED_MEDIA_TYPE: "unsupported_media_type",
    HTTPStatus.TOO_MANY_REQUESTS: "too_many_requests",
    HTTPStatus.INTERNAL_SERVER_ERROR: "internal",
    HTTPStatus.SERVICE_UNAVAILABLE: "unavailable",
}
# The first that fits decides.
STATUSES: dict[type[Exception], int] = {
    StaleError: HTTPStatus.PRECONDITION_FAILED,
    ConflictError: HTTPStatus.CONFLICT,
    Http404: HTTPStatus.NOT_FOUND,
    django_errors.PermissionDenied: HTTPStatus.FORBIDDEN,
    django_errors.SuspiciousOperation: HTTPStatus.BAD_REQUEST,
}
NO_FIELD = (django_errors.NON_FIELD_ERRORS, api_settings.NON_FIELD_ERRORS_KEY)


class TooLarge(exceptions.APIException):
    status_code = HTTPStatus.REQUEST_ENTITY_TOO_LARGE


def handle(error: Exception, context: Mapping[str, Any]) -> Response:
    request = context["request"]
    request.accepted_renderer, request.accepted_media_type = JSONRenderer(), JSONRenderer.media_type
    if isinstance(error, django_errors.ValidationError | exceptions.ValidationError):
        return _invalid(serializers.as_serializer_error(error))
    status, message = _describe(refusal_for(error) or error)
    if status == HTTPStatus.FORBIDDEN:
        note_denial(error)
    response = _answer(status, message, {})
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        response["Retry-After"] = str(RETRY_SECONDS)
    if isinstance(error, exceptions.Throttled):
        response["Retry-After"] = str(vars(error)["wait"])
    if challenge := getattr(error, "auth_header", None):
        response["WWW-Authenticate"] = challenge
    return response


def _describe(error: Exception) -> tuple[int, str]:
    if isinstance(error, exceptions.NotAuthenticated):
        return error.status_code, "Send an API token in the header `Authorization: Bearer TOKEN`."
    if isinstance(error, exceptions.APIException):
        return error.status_code, str(error.detail)
    for kind, status in STATUSES.items():
        if isinstance(error, kind):
            return status, str(error)
    if is_outage(error):
        log.warning("Postgres is unavailable: %s", error)
        return HTTPStatus.SERVICE_UNAVAILABLE, "Leastwise cannot reach its database. Try again in a moment."
    log.error("A request failed", exc_info=error)
    return HTTPStatus.INTERNAL_SERVER_ERROR, "Leastwise failed to answer. The server's log has the cause."


def _invalid(details: Mapping[str, Any]) -> Response:
    problems = {field: list(_flat(detail)) for field, detail in details.items()}
    general = [problem for key in NO_FIELD for problem in problems.pop(key, ())]
    placed = [
        problem if problem.startswith((f"{field}:", f"{field}.")) else f"{field}: {problem}"
        for field, listed in problems.items()
        for problem in listed
    ]
    return _answer(HTTPStatus.BAD_REQUEST, "\n".join([*general, *placed]), problems)


def _flat(detail: Any) -> Iterator[str]:
    if isinstance(detail, dict | list):
        for item in detail.values() if isinstance(detail, dict) else detail:
            yield from _flat(item)
    else:
        yield str(detail)


def _answer(status: int, message: str, fields: Mapping[str, list[str]]) -> Response:
    # A message may quote the request, and JSON cannot carry a broken character back.
    return Response(storable({"code": CODES[status], "message": message, "fields": fields}), status)
