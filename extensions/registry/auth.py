"""Answers a registry's Basic or Bearer challenge."""

import base64
import json
import re
from urllib.parse import urlencode

from urllib3.util import parse_url

from extensions.registry.access import IDENTITY_TOKEN, RegistryLogin, is_loopback
from extensions.registry.errors import RegistryError
from extensions.registry.transport import RegistryTransport, discard

MAX_TOKEN_BYTES = 1024 * 1024
# A word alone starts a challenge, and `name=value` belongs to the one before it.
_ITEM = re.compile(r'([\w-]+)(?:\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?')
_TOKEN = re.compile(r"[!-~]+")


def authorization(transport: RegistryTransport, header: str, repository: str, login: RegistryLogin | None) -> str:
    """The `Authorization` that answers a `WWW-Authenticate` header."""
    challenges = _challenges(header)
    if "bearer" in challenges:
        return f"Bearer {_token(transport, challenges['bearer'], repository, login)}"
    if "basic" in challenges and login:
        return _basic(login)
    raise refusal(login)


def unprompted(login: RegistryLogin) -> str:
    """The `Authorization` for a server that sends no challenge first, since some hide what is private behind a 404."""
    return f"Bearer {login.password}" if login.username == IDENTITY_TOKEN else _basic(login)


def refusal(login: RegistryLogin | None) -> RegistryError:
    if login:
        return RegistryError("the registry refused the login. Check it, and that it may pull this repository.")
    return RegistryError("the registry asks for a login, and there is none for it (or the image does not exist).")


def _challenges(header: str) -> dict[str, dict[str, str]]:
    challenges: dict[str, dict[str, str]] = {}
    parameters: dict[str, str] = {}
    for item in _ITEM.finditer(header):
        name, in_quotes, bare = item.groups()
        if in_quotes is None and bare is None:
            parameters = challenges.setdefault(name.lower(), {})
        else:
            parameters[name.lower()] = bare if in_quotes is None else re.sub(r"\\(.)", r"\1", in_quotes)
    return challenges


def _basic(login: RegistryLogin) -> str:
    return "Basic " + base64.b64encode(f"{login.username}:{login.password}".encode()).decode()


def _token(
    transport: RegistryTransport, challenge: dict[str, str], repository: str, login: RegistryLogin | None
) -> str:
    realm = transport.checked(challenge.get("realm", ""))
    host = parse_url(realm).netloc or ""
    if login and realm.startswith("http:") and not is_loopback(host):
        raise RegistryError(f"the registry wants the login sent to {host} over plain HTTP, which would expose it.")
    query = {"scope": challenge.get("scope") or f"repository:{repository}:pull"}
    if "service" in challenge:
        query["service"] = challenge["service"]
    if login and login.username == IDENTITY_TOKEN:
        form = query | {"grant_type": "refresh_token", "refresh_token": login.password, "client_id": "leastwise"}
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        response, _ = transport.send("POST", realm, headers, urlencode(form))
    else:
        url = realm + ("&" if "?" in realm else "?") + urlencode(query)
        response, _ = transport.send("GET", url, {"Authorization": _basic(login)} if login else {})
    if response.status != 200:
        discard(response)
        if response.status in (400, 401, 403):
            raise refusal(login)
        raise RegistryError(f"the token service at {host} answered HTTP {response.status}.")
    try:
        answer = json.loads(b"".join(transport.chunks(response, MAX_TOKEN_BYTES, "the token")))
        token = answer.get("token") or answer.get("access_token")
    except (ValueError, AttributeError, RecursionError):
        token = None
    if not isinstance(token, str) or not _TOKEN.fullmatch(token):
        raise RegistryError(f"the token service at {host} gave no usable token.")
    return token
