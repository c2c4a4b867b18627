"""Bearer tokens, and the limit on each one's requests."""

from datetime import timedelta
from typing import cast

from django.conf import settings
from django.contrib.auth.models import AnonymousUser, User
from django.utils import timezone
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from knox.crypto import hash_token
from rest_framework.authentication import BaseAuthentication, get_authorization_header
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied, Throttled
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.throttling import BaseThrottle

from extensions.actions.access import UNKNOWN_TOKEN, TokenBearer, refuse_auditor
from extensions.actions.rates import seconds_to_wait
from extensions.events.evidence import record_refused_token
from extensions.models import AuditToken, Token

NOT_FOR_THIS = "An audit token can only send the audit events of a cluster that you name, and only until it is revoked."
LAST_USE_PRECISION = timedelta(minutes=1)


class BearerAuthentication(BaseAuthentication):
    """Knox makes and hashes the tokens. Its own authentication class would delete expired ones without an event."""

    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        if (secret := _secret_of(request)) is None:
            return None
        token = Token.objects.select_related("key__user").filter(key__digest=hash_token(secret)).first()
        try:
            if not token and secret.startswith(AuditToken.PREFIX):
                raise AuthenticationFailed(NOT_FOR_THIS)
            return _admit(token, request)
        except (AuthenticationFailed, PermissionDenied) as refusal:
            record_refused_token(request, token, str(refusal))
            raise

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class AuditorsOnlyRead(BasePermission):
    def has_permission(self, request: Request, view: object) -> bool:
        if request.method not in SAFE_METHODS:
            refuse_auditor(cast(User, request.user))
        return True


class AuditTokenAuthentication(BaseAuthentication):
    """Only the route for audit events knows these tokens. Their bearer is no user."""

    def authenticate(self, request: Request) -> tuple[AnonymousUser, AuditToken] | None:
        if not (secret := _secret_of(request) or "").startswith(AuditToken.PREFIX):
            return None
        if not (token := AuditToken.objects.select_related("cluster").filter(digest=hash_token(secret)).first()):
            return None  # to be refused like any unknown token
        _note_use(token)
        return AnonymousUser(), token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class SendsAuditEvents(AuditorsOnlyRead):
    def has_permission(self, request: Request, view: object) -> bool:
        if isinstance(request.auth, AuditToken):
            return request.method == "POST"
        return request.user.is_authenticated and super().has_permission(request, view)


class BearerScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = BearerAuthentication
    name = "bearer"

    def get_security_definition(self, auto_schema: object) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def _secret_of(request: Request) -> str | None:
    scheme, _, secret = get_authorization_header(request).decode("latin-1").partition(" ")
    return secret.strip() if scheme.lower() == "bearer" else None


def _admit(token: Token | None, request: Request) -> tuple[User, Token]:
    if not token:
        raise AuthenticationFailed(UNKNOWN_TOKEN)
    bearer = TokenBearer.of(token)
    if refusal := bearer.refusal():
        raise AuthenticationFailed(refusal)
    _note_use(token)
    view = (request.parser_context or {}).get("view")
    if bearer.is_read_only and not getattr(view, "only_reads", request.method in SAFE_METHODS):
        raise PermissionDenied("This token is read-only.")
    return bearer.principal(), token


def _note_use(token: Token | AuditToken) -> None:
    now = timezone.now()
    if not token.last_used_at or now - token.last_used_at > LAST_USE_PRECISION:
        type(token).objects.filter(pk=token.pk).update(last_used_at=now)


class TokenThrottle(BaseThrottle):
    """REST framework's own throttles read and rewrite a list of times, which is slow and loses counts in a race."""

    def allow_request(self, request: Request, view: object) -> bool:
        limit = settings.LEASTWISE_API_CALLS_PER_SECOND
        if not isinstance(token := request.auth, Token | AuditToken):
            return True
        if wait := seconds_to_wait(f"{token._meta.model_name}:{token.pk}", limit):
            raise Throttled(wait, f"A token may make {limit} requests a second.")
        return True
