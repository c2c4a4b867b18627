"""How registries are reached: logins, a private certificate authority, and mirrors."""

import base64
import ipaddress
import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from extensions.errors import InputError
from extensions.registry.errors import quoted
from extensions.registry.references import Reference, canonical_host, names_a_host, parse_reference

IDENTITY_TOKEN = "<token>"  # noqa: S105 (Docker's user name for a login whose password is an OAuth refresh token)
_LOGIN_KEYS = ("identitytoken", "auth", "username", "password")
_BREAKS = re.compile(r"[\t\n\r]")


@dataclass(frozen=True, repr=False)
class RegistryLogin:
    username: str
    password: str


@dataclass(frozen=True)
class RegistryAccess:
    logins: Mapping[str, RegistryLogin] = field(default_factory=dict)  # by host or host/path prefix; a host may hold *
    authority: str = ""  # PEM, trusted besides the system's authorities
    mirrors: Mapping[str, str] = field(default_factory=dict)  # from a source's prefix to its mirror's
    plain_http: frozenset[str] = frozenset()  # hosts that need no TLS, as loopback never does

    def login_for(self, reference: Reference, *aliases: Reference) -> RegistryLogin | None:
        """That of the longest prefix of any of these."""
        for longest in (_longest_prefix, _longest_wildcard):
            if prefix := max((longest(self.logins, each) for each in (reference, *aliases)), key=len):
                return self.logins[prefix]
        return None

    def sources_of(self, reference: Reference) -> list[Reference]:
        """Where to look for an image, in order."""
        if not (prefix := _longest_prefix(self.mirrors, reference)):
            return [reference]
        name = self.mirrors[prefix].rstrip("/") + reference.name.removeprefix(_normal(prefix))
        if not names_a_host(name):
            raise InputError(f"The mirror of {prefix} must start with a registry's host, and leave a repository.")
        return [replace(parse_reference(name), tag=reference.tag, digest=reference.digest), reference]

    def allows_plain_http(self, host: str) -> bool:
        """`host` may have a port. An entry of `plain_http` that has none covers every port."""
        return is_loopback(host) or bool({host, _without_port(host)} & {entry.lower() for entry in self.plain_http})


def is_loopback(host: str) -> bool:
    name = _without_port(host)
    try:
        return ipaddress.ip_address(name.strip("[]")).is_loopback
    except ValueError:
        return name == "localhost"


def _without_port(host: str) -> str:
    return re.sub(r":\d+$", "", host)


def _normal(prefix: str) -> str:
    host, slash, path = prefix.rstrip("/").partition("/")
    return canonical_host(host) + slash + path


def _longest_prefix(prefixes: Iterable[str], reference: Reference) -> str:
    matches = [prefix for prefix in prefixes if f"{reference.name}/".startswith(f"{_normal(prefix)}/")]
    return max(matches, key=lambda prefix: len(_normal(prefix)), default="")


def _longest_wildcard(prefixes: Iterable[str], reference: Reference) -> str:
    matches = []
    for prefix in prefixes:
        host, slash, path = _normal(prefix).partition("/")
        if _matches_host(host, reference.registry) and f"/{reference.repository}/".startswith(f"{slash}{path}/"):
            matches.append((len(path), len(host.replace("*", "")), prefix))
    return max(matches)[-1] if matches else ""


def _matches_host(pattern: str, host: str) -> bool:
    """As the kubelet matches them: a * stays within one part of the name, and the ports are the same."""
    wanted, name = _without_port(pattern), _without_port(host)
    if "*" not in wanted or pattern.removeprefix(wanted) != host.removeprefix(name):
        return False
    parts, patterns = name.split("."), wanted.split(".")
    return len(parts) == len(patterns) and all(map(fnmatchcase, parts, patterns))


def read_docker_config(content: str | bytes) -> dict[str, RegistryLogin]:
    """The logins of a Docker `config.json`, by host or prefix. One that relies on a credential helper is refused."""
    logins, left_to_helpers = read_inline_logins(content)
    if left_to_helpers:
        raise InputError(
            "The Docker config keeps logins in a credential helper (credsStore or credHelpers), which Leastwise never "
            "runs. Give one with a username and password under auths, as `kubectl create secret docker-registry` makes."
        )
    return logins


def read_inline_logins(content: str | bytes) -> tuple[dict[str, RegistryLogin], bool]:
    """The logins written in a Docker config, and whether it leaves others to a credential helper."""
    try:
        config = json.loads(content)
    except (ValueError, RecursionError):
        raise InputError("The Docker config is not valid JSON.") from None
    if not isinstance(config, dict) or not isinstance(auths := config.get("auths") or {}, dict):
        raise InputError("The Docker config must be an object, whose auths maps registries to logins.")
    found = {_prefix_of(key): _login(_prefix_of(key), entry) for key, entry in auths.items()}
    logins = {prefix: login for prefix, login in found.items() if login}
    in_store = config.get("credsStore") and (not logins or len(logins) < len(found))
    return logins, bool(in_store or config.get("credHelpers"))


def _prefix_of(key: str) -> str:
    """Older clients wrote URLs, such as https://index.docker.io/v1/."""
    address = key.rpartition("@")[2].rpartition("://")[2]
    return _normal(re.sub(r"/v[12]/?$", "", address) if "://" in key else address)


def _login(prefix: str, entry: Any) -> RegistryLogin | None:
    place = f"The Docker config's entry for {quoted(prefix)}"
    if not isinstance(entry, dict):
        raise InputError(f"{place} must be an object.")
    token, auth, username, password = (entry.get(key) or "" for key in _LOGIN_KEYS)
    # Google's password is a whole key file, and `base64` wraps what it makes of one.
    auth_line, password_line = (_BREAKS.sub("", text) if isinstance(text, str) else text for text in (auth, password))
    if not all(isinstance(value, str) and value.isprintable() for value in (token, auth_line, username, password_line)):
        raise InputError(f"{place} has a value that is not one line of text. Only a password may have several.")
    if token:
        return RegistryLogin(IDENTITY_TOKEN, token)
    if auth:
        try:
            username, password = base64.b64decode(auth_line, validate=True).decode().split(":", 1)
        except ValueError:
            raise InputError(f"{place} has an auth that is not the base64 of USERNAME:PASSWORD.") from None
    elif bool(username) != bool(password):
        raise InputError(f"{place} needs both a username and a password.")
    return RegistryLogin(username, password) if username or password else None
