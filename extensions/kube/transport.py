"""Requests to an API server, as raw JSON through the `kubernetes` package's ApiClient.

Only the two clients use it, and each decides whose name a call goes under.
"""

import json
import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from http import HTTPStatus
from typing import Any
from urllib.parse import urlencode

import urllib3
from kubernetes.client import ApiClient, ApiException, Configuration
from urllib3.exceptions import HTTPError, ProtocolError, SSLError

from extensions.kube import errors
from extensions.kube.concurrency import calls_at_once
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import proxy_refusal
from extensions.kube.pacing import pace_of
from extensions.metrics import CLUSTER_CALLS
from extensions.net import pools
from extensions.net.liveness import Liveness, with_liveness
from extensions.net.tunnels import tunnel_manager
from extensions.rbac.grant import LOCK_PREFIX

JSON = "application/json"
BEARER = "BearerToken"
LONGEST_MESSAGE = 2000
ATTEMPTS_WHEN_THROTTLED = 3
# JSON allows these bare in a string. YAML refuses them, or takes them for line breaks.
UNPRINTABLE = re.compile("[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]")
# Admission answers 403 too, and only the words tell the two apart.
LACKS_PERMISSION = re.compile(r"cannot \w+ (resource|path)|attempting to grant RBAC permissions")
# What admission answers after a start, until it has compiled every policy.
STARTING = "is forbidden: not yet ready to handle request"
BY_A_LOCK = re.compile(
    rf"""\S+ "[^"]*" is forbidden: ValidatingAdmissionPolicy '{re.escape(LOCK_PREFIX)}\S+ """
    r"with binding \S+ denied request: (.*)"
)
# From 1.36 the verb that is refused can be `impersonate-on:MODE:VERB` or `impersonate:MODE`.
CANNOT_IMPERSONATE = re.compile(r"cannot impersonate(-on)?(:\S+)? (resource|path)")
# Not the reviews and discovery with which every pass begins: where those are turned away, the whole server is.
KIND_PATH = re.compile(r"/(?:api|apis/(?!auth\w+\.k8s\.io/)([^/]+))/[^/]+(?:/namespaces/[^/]+)?/([^/]+)")
IMMUTABLE = re.compile(
    "is immutable|cannot change roleRef|may not (change once set|be changed|change fields)|updates to .* are forbidden"
)
# Server-side apply answers 500 to an object that does not fit its schema.
MISFIT_MESSAGES = ("failed to create typed patch object", "failed to create manager for existing fields")
BY_MESSAGE: dict[str, type[errors.KubeError]] = {
    "failed calling webhook": errors.WebhookError,
    "conversion webhook for": errors.ObstructedError,
    "request to convert CR to an invalid group/version": errors.StaleVersionError,
}


class Transport:
    def __init__(self, endpoint: Endpoint, headers: Mapping[str, str]) -> None:
        self._endpoint = endpoint
        self._headers = dict(headers)
        self._streaming: ApiClient | None = None
        self.met_obstruction = False

    def call(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        body: Any = None,
        content_type: str = JSON,
        accept: str = JSON,
    ) -> dict[str, Any]:
        # Not ASCII-escaped: apply reads the body as YAML, which refuses JSON's surrogate pairs.
        payload = None if body is None else _yaml_safe(json.dumps(body, ensure_ascii=False, separators=(",", ":")))
        try:
            response = self.open(method, path, query, {"Accept": accept, "Content-Type": content_type}, body=payload)
        except errors.ObstructedError:
            self.met_obstruction = True
            raise
        if (answer := _parse(response.data)) is None:
            raise errors.UnreachableError(f"{self._endpoint.server} does not answer as a Kubernetes API server does.")
        return answer

    def stream(self, path: str, query: Mapping[str, str], accept: str, silence: float) -> urllib3.BaseHTTPResponse:
        """A long answer, on a connection of its own, so that cutting it short cannot hit another request.

        The next stream goes over the same, which spares a handshake.
        """
        timeout = urllib3.Timeout(connect=pools.CONNECT_SECONDS, read=silence)
        self._streaming = self._streaming or _api_client(self._endpoint, _new_pool(self._endpoint))
        options = {"preload_content": False, "timeout": timeout}
        return self._open(self._streaming, "GET", path, query, {"Accept": accept}, **options)

    def open(
        self,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        headers: Mapping[str, str],
        pool: urllib3.PoolManager | None = None,
        **options: Any,
    ) -> urllib3.BaseHTTPResponse:
        client = _api_client(self._endpoint, pool) if pool else _shared_client(self._endpoint)
        return self._open(client, method, path, query, headers, **options)

    def _open(
        self,
        client: ApiClient,
        method: str,
        path: str,
        query: Mapping[str, str] | None,
        headers: Mapping[str, str],
        **options: Any,
    ) -> urllib3.BaseHTTPResponse:
        server = self._endpoint.server
        url = client.configuration.host + (f"{path}?{urlencode(query)}" if query else path)
        # Not through param_serialize, where a default header would override the request's own Impersonate-User.
        headers = {**headers, **self._headers}
        if bearer := client.configuration.get_api_key_with_prefix(BEARER):
            headers["Authorization"] = bearer
        options.setdefault("timeout", _timeout(self._endpoint))
        pace, rest = pace_of(*self._endpoint.route), 0.0
        verb, kind = "WATCH" if query and "watch" in query else method, _kind_at(path)
        try:
            for attempts_left in reversed(range(ATTEMPTS_WHEN_THROTTLED)):
                pace.await_turn(kind)
                sent_at = time.monotonic()
                response = _send(client, method, url, headers, **options)
                CLUSTER_CALLS.count(verb, str(response.status))
                if response.status < HTTPStatus.MULTIPLE_CHOICES:
                    return response
                status, retry_after = _parse(response.data) or {}, response.headers.get("Retry-After", "")
                if response.status == HTTPStatus.SERVICE_UNAVAILABLE and kind:  # as an aggregated API's outage is
                    raise errors.ObstructedError(f"{server} cannot serve {kind} now (HTTP 503).")
                if response.status != HTTPStatus.TOO_MANY_REQUESTS:
                    raise failure(response.status, status, server)
                if kind:
                    pace.rest_kind(kind, retry_after, may_wait=bool(attempts_left))
                else:
                    rest = pace.rest(retry_after)
        except HTTPError as error:
            CLUSTER_CALLS.count(verb, "none")
            through = f" through {self._endpoint.proxy}" if self._endpoint.proxy else ""
            has_waited_in_full = time.monotonic() - sent_at >= pools.READ_SECONDS
            is_hasty = self._endpoint.patience and pools.has_timed_out(error) and not has_waited_in_full
            unreachable = errors.UnresponsiveError if is_hasty else errors.UnreachableError
            raise unreachable(f"Cannot reach {server}{through}: {pools.explain(error)}.") from None
        raise errors.ThrottledError(server, rest)


def failure(code: int, status: Mapping[str, Any], server: str) -> errors.KubeError:
    """The error for an HTTP code and the Status object that came with it."""
    if refusal := proxy_refusal(code, status, server):
        return refusal
    message = str(status.get("message") or f"{server} answered with HTTP {code}.")[:LONGEST_MESSAGE]
    if code == HTTPStatus.UNAUTHORIZED:
        return errors.UnauthorizedError(f"{server} does not accept the credential: it is wrong, expired or revoked.")
    if code == HTTPStatus.FORBIDDEN and CANNOT_IMPERSONATE.search(message):
        return errors.ImpersonationDeniedError(message)
    if code == HTTPStatus.FORBIDDEN and LACKS_PERMISSION.search(message):
        return errors.ForbiddenError(message)
    if code == HTTPStatus.FORBIDDEN and (refusal_by_lock := BY_A_LOCK.fullmatch(message)):
        return errors.LockedError(refusal_by_lock[1])
    if code == HTTPStatus.NOT_FOUND:
        return errors.NotFoundError(message)
    if code == HTTPStatus.CONFLICT:
        return errors.ConflictError(message)
    passing = code in (HTTPStatus.GONE, HTTPStatus.TOO_MANY_REQUESTS) or message.endswith(STARTING)
    if passing or (code >= HTTPStatus.INTERNAL_SERVER_ERROR and not message.startswith(MISFIT_MESSAGES)):
        return next((kind for words, kind in BY_MESSAGE.items() if words in message), errors.BusyError)(message)
    causes = (status.get("details") or {}).get("causes") or ()
    fields = tuple(cause["field"] for cause in causes if cause.get("field"))
    if causes and all(IMMUTABLE.search(cause.get("message", "")) for cause in causes):
        return errors.ImmutableError(message, fields)
    is_invalid = fields and not message.startswith("admission webhook")
    return (errors.InvalidError if is_invalid else errors.RejectedError)(message, fields)


def _kind_at(path: str) -> str:
    """As in `deployments.apps`. Empty for a path that leads to no objects."""
    return ".".join(filter(None, reversed(found.groups()))) if (found := KIND_PATH.match(path)) else ""


def _send(
    client: ApiClient,
    method: str,
    url: str,
    headers: dict[str, str],
    timeout: urllib3.Timeout,
    body: bytes | None = None,
    preload_content: bool = True,
) -> urllib3.BaseHTTPResponse:
    if body is not None:
        # ApiClient encodes the body again if it knows the type. It does not after a space, which HTTP ignores.
        headers = headers | {"Content-Type": " " + headers.get("Content-Type", JSON)}
    # Always given, since ApiClient otherwise turns the pool's own timeouts off.
    seconds = timeout.connect_timeout, timeout.read_timeout
    try:
        answer = client.call_api(method, url, headers, body, _request_timeout=seconds)
    except ApiException as error:  # its wrapping of a TLS failure
        raise error.__context__ or error from None
    response: urllib3.BaseHTTPResponse = answer.response
    if preload_content:
        answer.read()
    return response


@lru_cache(maxsize=256)
def _shared_client(endpoint: Endpoint) -> ApiClient:
    """Accounts share it safely, because impersonation is a header of each request."""
    pool = _new_pool(endpoint)
    if endpoint.patience:
        pool = with_liveness(pool, Liveness(partial(_ping, endpoint), endpoint.patience / 2))
    return _api_client(endpoint, pool)


def _timeout(endpoint: Endpoint) -> urllib3.Timeout:
    connect = min(endpoint.patience or pools.CONNECT_SECONDS, pools.CONNECT_SECONDS)
    return urllib3.Timeout(connect=connect, read=pools.READ_SECONDS)


def _ping(endpoint: Endpoint) -> None:
    """On a new connection, since any that is pooled may be dead. It has no credential: a refusal shows life too."""
    nobody = replace(endpoint, token="", client_certificate="", client_key="")
    with _new_pool(nobody) as pool, suppress(SSLError, ProtocolError):
        url, headers = f"{endpoint.server}/version", {"User-Agent": "leastwise ping"}
        pool.urlopen("GET", url, headers=headers, timeout=endpoint.patience, preload_content=False).close()


def _api_client(endpoint: Endpoint, pool: urllib3.PoolManager) -> ApiClient:
    """The pool that it makes for itself has no address guard, and needs the credential to stay in a file."""
    configuration = Configuration(
        endpoint.server, api_key={BEARER: endpoint.token}, api_key_prefix={BEARER: "Bearer"}, proxy="", no_proxy=""
    )
    client = ApiClient(configuration)
    client.rest_client.pool_manager = pool
    return client


def _new_pool(endpoint: Endpoint) -> urllib3.PoolManager:
    tls = {"ssl_context": _tls_context(endpoint), "server_hostname": endpoint.tls_server_name or None}
    options = tls | {"maxsize": calls_at_once()}
    if endpoint.proxy:
        return tunnel_manager(endpoint.proxy, endpoint.proxy_login, endpoint.authority, **options)
    return pools.pool_manager(**options)


@lru_cache(maxsize=256)
def _tls_context(endpoint: Endpoint) -> ssl.SSLContext:
    return pools.tls_context(endpoint.authority, endpoint.client_certificate, endpoint.client_key)


def _parse(data: bytes) -> dict[str, Any] | None:
    try:
        parsed = json.loads(data)
    except ValueError:
        return None
    return parsed if isinstance(parsed, dict) else None


def _yaml_safe(text: str) -> bytes:
    return (text if text.isascii() and "\x7f" not in text else UNPRINTABLE.sub(_escape, text)).encode()


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
