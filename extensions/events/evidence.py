"""Evidence of denied actions, sign-ins and refused tokens. Nothing that was typed or sent as a credential is kept."""

from collections.abc import Callable
from contextvars import ContextVar
from datetime import timedelta
from typing import Any

from allauth.account.signals import password_changed, user_logged_in
from django.contrib.auth.models import User
from django.contrib.auth.signals import user_login_failed
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from extensions.events.people import Person
from extensions.events.recording import audience_of, record
from extensions.models import Event, GitFolder, Token
from extensions.models.base import Subject

LONGEST_REQUEST_LINE = 300

_denials: ContextVar[list[Exception]] = ContextVar("denials")

UNKNOWN = "(unknown)"  # no user name has brackets
REFUSALS_PER_HOUR = 20


def note_denial(error: Exception) -> None:
    """For code that answers a denial itself, and so keeps it from the middleware."""
    _denials.get([]).append(error)


def request_line(request: HttpRequest) -> str:
    """Without the query, where people put secrets by mistake."""
    return f"{request.method} {request.path}"[:LONGEST_REQUEST_LINE]


class DenialMiddleware:
    """Writes a denial once the view has ended, so that no rollback takes it along."""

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


def listen() -> None:
    user_logged_in.connect(_signed_in)
    user_login_failed.connect(_sign_in_failed)
    password_changed.connect(_password_changed)


def record_refused_token(request: HttpRequest, token: Token | None, why: str) -> None:
    subject, audience = (token.subject, audience_of(token)) if token else (Subject("Token", UNKNOWN), {})
    _record_refusal(
        subject, "TokenRefused", f"{request_line(request)}{_origin(request)} was refused. {why}", **audience
    )


def record_refused_webhook(request: HttpRequest, folder: GitFolder | None) -> None:
    subject, audience = (folder.subject, audience_of(folder)) if folder else (Subject("GitFolder", UNKNOWN), {})
    _record_refusal(subject, "WebhookRefused", f"A webhook{_origin(request)} had no valid signature.", **audience)


def _signed_in(request: HttpRequest, user: User, **signal: Any) -> None:
    record(Person(user).subject, "SignedIn", f"{user} signed in{_origin(request)}.", actor=user.username)


def _sign_in_failed(credentials: dict[str, Any], request: HttpRequest | None = None, **signal: Any) -> None:
    # A name that nobody has may be a password in the wrong field.
    typed = credentials.get("username", "")
    user = User.objects.filter(username=typed).first() or User.objects.filter(username__iexact=typed).first()
    subject = Subject("User", user.username if user else UNKNOWN)
    _record_refusal(subject, "SignInFailed", f"A sign-in as {subject.name}{_origin(request)} failed.")


def _password_changed(user: User, **signal: Any) -> None:
    Person(user).record_new_password(user.username)


def _record_refusal(subject: Subject, reason: str, message: str, **audience: Any) -> None:
    """Strangers can cause these. Each subject has its own allowance, so that noise about one hides no other."""
    recent = Event.objects.filter(last_seen_at__gte=timezone.now() - timedelta(hours=1))
    left = REFUSALS_PER_HOUR - recent.filter(kind=subject.kind, name=subject.name, reason=reason).count()
    if left == 1:
        message += f" That makes {REFUSALS_PER_HOUR} within an hour, and any more in that time are not recorded."
    if left > 0:
        record(subject, reason, message, warning=True, evidence=True, **audience)


def _origin(request: HttpRequest | None) -> str:
    address = request.META.get("REMOTE_ADDR") if request else None
    return f" from {address}" if address else ""
