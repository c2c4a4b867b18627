"""Evidence of denied actions. It is written once the view has ended, so no rollback takes it along."""

from collections.abc import Callable
from contextvars import ContextVar

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse

from extensions.events.people import Person
from extensions.events.recording import record

LONGEST_REQUEST_LINE = 300

_denials: ContextVar[list[Exception]] = ContextVar("denials")


def note_denial(error: Exception) -> None:
    """For code that answers a denial itself, and so keeps it from the middleware."""
    _denials.get([]).append(error)


def request_line(request: HttpRequest) -> str:
    """Without the query, where people put secrets by mistake."""
    return f"{request.method} {request.path}"[:LONGEST_REQUEST_LINE]


class DenialMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        denials: list[Exception] = []
        outer = _denials.set(denials)
        try:
            response = self.get_response(request)
        finally:
            _denials.reset(outer)
        if denials and request.user.is_authenticated:
            message = f"{request_line(request)} was denied. {denials[0]}".strip()
            record(Person(request.user).subject, "Denied", message, actor=request.user.username, warning=True)
        return response

    def process_exception(self, request: HttpRequest, error: Exception) -> None:
        if isinstance(error, PermissionDenied):
            note_denial(error)
