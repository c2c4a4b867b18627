"""allauth's OpenID Connect provider, held to the specification.

By itself it sends no nonce, skips the signature, accepts any issuer that discovery names, and takes the subject from
the user information without comparing it.
"""

from functools import cached_property
from typing import Any
from urllib.parse import quote_plus, urlsplit

from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.oauth2.client import OAuth2Client, OAuth2Error
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from requests.adapters import HTTPAdapter
from urllib3.util import create_urllib3_context

from extensions.actions.identities import NotAdmitted, admit
from extensions.net.pools import verifying_alike
from extensions.web.oidc.claims import Claims, identity_of, verified

ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
BASIC, POST = "client_secret_basic", "client_secret_post"
CLIENT_REFUSALS = ("invalid_client", "unauthorized_client")


class OpenIdProvider(OpenIDConnectProvider):  # type: ignore[misc]
    def __init__(self, request: HttpRequest) -> None:
        app = SocialApp(
            provider=self.id,
            provider_id=settings.LEASTWISE_OIDC_ISSUER,  # a subject is unique only within its issuer
            name=settings.LEASTWISE_OIDC_NAME,
            client_id=settings.LEASTWISE_OIDC_CLIENT_ID,
            secret=settings.LEASTWISE_OIDC_CLIENT_SECRET,
            settings={"oauth_pkce_enabled": True, "scope": ["openid", *settings.LEASTWISE_OIDC_SCOPES]},
        )
        super().__init__(request, app=app)

    def get_oauth2_adapter(self, request: HttpRequest) -> "Exchange":
        return Exchange(request)


class OpenIdClient(OAuth2Client):  # type: ignore[misc]
    basic_auth: bool
    consumer_key: str
    consumer_secret: str
    may_try_basic = False

    def get_access_token(self, code: str, *args: Any, **kwargs: Any) -> Any:
        if not self.basic_auth:
            try:
                return super().get_access_token(code, *args, **kwargs)
            except OAuth2Error as error:
                # A provider lists every method that it has, and may still hold each client to one.
                if not (self.may_try_basic and any(refusal in str(error) for refusal in CLIENT_REFUSALS)):
                    raise
        # Encoded, by RFC 6749, 2.3.1. Some providers do not decode, and an @ means the same to both kinds.
        self.consumer_key, self.consumer_secret = quote_plus(self.consumer_key, "@/"), quote_plus(self.consumer_secret)
        self.basic_auth = True
        return super().get_access_token(code, *args, **kwargs)

    def get_redirect_url(self, authorization_url: str, scope: list[str], extra_params: dict[str, str]) -> str:
        """The endpoint may have a query of its own."""
        query = super().get_redirect_url("", scope, extra_params).removeprefix("?")
        return f"{authorization_url}{'&' if '?' in authorization_url else '?'}{query}"


class Exchange(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    """One request's calls to the provider."""

    client_class = OpenIdClient
    nonce: str  # the callback sets it, from the state

    def __init__(self, request: HttpRequest) -> None:
        super().__init__(request, settings.LEASTWISE_OIDC_ISSUER)

    def get_provider(self) -> OpenIdProvider:
        return OpenIdProvider(self.request)

    def get_callback_url(self, request: HttpRequest, app: SocialApp) -> str:
        return f"{settings.LEASTWISE_URL}{reverse('oidc_callback')}"

    @cached_property
    def openid_config(self) -> Claims:
        issuer = settings.LEASTWISE_OIDC_ISSUER
        config = _fetch(f"{issuer.rstrip('/')}/.well-known/openid-configuration")
        if config.get("issuer") != issuer:
            raise NotAdmitted(f"The provider calls itself {config.get('issuer')}, not LEASTWISE_OIDC_ISSUER.")
        schemes = ("https://", f"{urlsplit(issuer).scheme}://")
        for name in (*ENDPOINTS, *config.keys() & {"userinfo_endpoint"}):
            if not str(config.get(name)).startswith(schemes):
                raise NotAdmitted(f"The provider's {name} is missing, or is not https.")
        return config

    @property
    def basic_auth(self) -> bool:
        return POST not in self._client_methods

    @property
    def _client_methods(self) -> list[str]:
        if chosen := settings.LEASTWISE_OIDC_CLIENT_AUTH:
            return [chosen]
        return self.openid_config.get("token_endpoint_auth_methods_supported") or [BASIC]

    def get_client(self, request: HttpRequest, app: SocialApp) -> Any:
        client = super().get_client(request, app)
        client.may_try_basic = BASIC in self._client_methods
        return client

    def complete_login(self, request: HttpRequest, app: SocialApp, token: Any, **kwargs: Any) -> Any:
        claims = verified(kwargs["response"].get("id_token"), _fetch(self.openid_config["jwks_uri"]), self.nonce)
        userinfo = None
        if url := self.openid_config.get("userinfo_endpoint"):
            userinfo = _fetch(url, Authorization=f"Bearer {token.token}")
        identity = identity_of(claims, userinfo)
        admit(identity)
        # allauth finds the account by this, and stores what it is given.
        return self.get_provider().sociallogin_from_response(request, {"sub": identity.subject})


def _fetch(url: str, **headers: str) -> Claims:
    with get_adapter().get_requests_session() as session:
        reply = session.get(url, headers=headers)
        reply.raise_for_status()
        if not isinstance(document := reply.json(), dict):
            raise NotAdmitted(f"The provider's {url} is not a JSON object.")
        return document


class TlsAdapter(HTTPAdapter):
    """The context starts with no authority, and requests adds its own or those of REQUESTS_CA_BUNDLE."""

    def __init__(self) -> None:
        super().__init__()
        self._context = verifying_alike(create_urllib3_context())

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        host, options = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**options, "ssl_context": self._context}
