"""The way to the provider, and the way back."""

import logging
import secrets
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any, cast

from allauth.account.utils import get_next_redirect_url
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.signals import user_login_failed
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET
from requests import RequestException, Session

from extensions.actions.identities import NotAdmitted
from extensions.actions.rates import seconds_to_wait
from extensions.web.oidc.provider import Exchange, OpenIdProvider, TlsAdapter

log = logging.getLogger(__name__)

View = Callable[[HttpRequest], HttpResponse]

STEPS_PER_MINUTE = 120  # from one address. Each calls the provider, and a sign-in takes two.


def step(view: View) -> View:
    @wraps(view)
    def guarded(request: HttpRequest) -> HttpResponse:
        if not settings.LEASTWISE_OIDC_ISSUER:
            raise Http404
        if wait := seconds_to_wait(f"oidc:{request.META['REMOTE_ADDR']}", STEPS_PER_MINUTE, window=60):
            response = render(request, "429.html", status=HTTPStatus.TOO_MANY_REQUESTS)
            response["Retry-After"] = str(wait)
            return response
        try:
            return view(request)
        except (NotAdmitted, RequestException) as error:
            return _refusal(request, error)

    return login_not_required(never_cache(require_GET(guarded)))


@step
def start(request: HttpRequest) -> HttpResponse:
    next_url = get_next_redirect_url(request)
    if request.user.is_authenticated:  # so that a link from elsewhere cannot end a session
        return redirect(next_url or settings.LOGIN_REDIRECT_URL)
    nonce = {"nonce": secrets.token_urlsafe()}
    return cast(
        HttpResponse, OpenIdProvider(request).redirect(request, "login", next_url, nonce, auth_params=dict(nonce))
    )


@step
def callback(request: HttpRequest) -> HttpResponse:
    return cast(HttpResponse, Callback.adapter_view(Exchange)(request))


class Callback(OAuth2CallbackView):  # type: ignore[misc]
    def _get_state(self, request: HttpRequest, provider: OpenIdProvider) -> Any:
        state, refusal = super()._get_state(request, provider)
        if state:
            self.adapter.nonce = state["data"]["nonce"]
        return state, refusal


class SocialAccountAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_requests_session(self) -> Session:
        session: Session = super().get_requests_session()
        session.mount("https://", TlsAdapter())
        return session

    def on_authentication_error(
        self, request: HttpRequest, provider: OpenIdProvider, exception: Exception | None = None, **details: Any
    ) -> None:
        if not exception and "state" in details["extra_context"]:
            exception = NotAdmitted("The provider did not sign you in.")
        elif not exception:
            exception = NotAdmitted("This sign-in has expired, or began in another browser.")
        raise ImmediateHttpResponse(_refusal(request, exception))


def _refusal(request: HttpRequest, error: Exception) -> HttpResponse:
    status, reason, detail = HTTPStatus.FORBIDDEN, str(error), ""
    if isinstance(error, RequestException):
        status, reason, detail = HTTPStatus.BAD_GATEWAY, "Leastwise got no usable answer from the provider.", reason
    elif isinstance(error, OAuth2Error):  # its text quotes an answer, which may hold a token
        reason = (
            "The provider refused the exchange. If this goes on, Leastwise's client ID or secret is wrong, "
            "or the provider wants them sent in another way than LEASTWISE_OIDC_CLIENT_AUTH says."
        )
    log.warning("A single sign-on failed: %s %s", reason, detail)
    user_login_failed.send(__name__, credentials={"username": getattr(error, "username", "")}, request=request)
    return render(request, "socialaccount/authentication_error.html", {"reason": reason}, status=status)
