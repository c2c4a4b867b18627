"""Reads a kubeconfig as data. The usual loaders would run its programs and open its files on our server."""

import base64
import re
import ssl
from typing import Any

from urllib3.util import Url, parse_url

from extensions.errors import InputError
from extensions.kube.endpoint import Endpoint
from extensions.manifests.yaml import read_documents
from extensions.net import pools

MAX_KUBECONFIG_BYTES = 1024 * 1024
PEM_TEXT = re.compile(rb"[\s -~]*")
HOST = re.compile(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?|\[[0-9A-Fa-f:.]{2,45}\]", re.ASCII)
MAX_HOST_LENGTH = 254
PROXY_PORTS = {"http": 80, "https": 443}
OWN_IDENTITY = (
    "Give Leastwise an identity of its own: `leastwise connect` applies the manifest at /api/v1/cluster-identity/ "
    "with your kubectl, and registers the cluster."
)
RUNS_A_PROGRAM = f"runs a program, which Leastwise never does. {OWN_IDENTITY}"
NAMES_A_FILE = (
    f"names a local file, which Leastwise never reads. Embed it with `kubectl config view --minify --flatten`. "
    f"{OWN_IDENTITY}"
)
REFUSED_KEYS = {
    "exec": RUNS_A_PROGRAM,
    "auth-provider": RUNS_A_PROGRAM,
    "certificate-authority": NAMES_A_FILE,
    "client-certificate": NAMES_A_FILE,
    "client-key": NAMES_A_FILE,
    "tokenFile": NAMES_A_FILE,
    "as": "impersonates someone, but Leastwise chooses whom to impersonate on each call. Remove it.",
    "insecure-skip-tls-verify": "would send the credential to whoever answers. Use certificate-authority-data.",
}


def read_kubeconfig(content: str | bytes) -> Endpoint:
    """The endpoint of the current context, or of the only one."""
    if len(content) > MAX_KUBECONFIG_BYTES:
        raise InputError("kubeconfig: larger than 1 MiB. Cut it down with `kubectl config view --minify --flatten`.")
    documents = read_documents(content, "kubeconfig")
    if len(documents) != 1 or not isinstance(config := documents[0], dict):
        raise InputError("kubeconfig: expected one document with clusters, users and contexts.")

    context = _entry(config, "context", config.get("current-context"))
    cluster, user = _entry(config, "cluster", context.get("cluster")), _entry(config, "user", context.get("user"))
    if refused := [key for key in REFUSED_KEYS if user.get(key) or cluster.get(key)]:
        raise InputError(f"kubeconfig: `{refused[0]}` {REFUSED_KEYS[refused[0]]}")

    proxy, proxy_login = read_proxy(_text(cluster, "proxy-url"))
    endpoint = Endpoint(
        server=read_server(_text(cluster, "server")),
        authority=_pem(cluster, "certificate-authority-data"),
        tls_server_name=_server_name(_text(cluster, "tls-server-name")),
        token=_text(user, "token"),
        client_certificate=_pem(user, "client-certificate-data"),
        client_key=_pem(user, "client-key-data"),
        proxy=proxy,
        proxy_login=proxy_login,
    )
    _check_credential(endpoint)
    return endpoint


def _entry(config: dict[str, Any], section: str, name: object) -> dict[str, Any]:
    listed = config.get(f"{section}s")
    entries = [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []
    matches = [entry for entry in entries if not name or entry.get("name") == name]
    if not matches:
        raise InputError(f"kubeconfig: `{section}s` has no entry" + (f" named {name!r}." if name else "."))
    if len(matches) > 1:
        raise InputError(f"kubeconfig: several {section}s fit. Keep one, with `kubectl config view --minify`.")
    if not isinstance(body := matches[0].get(section), dict):
        raise InputError(f"kubeconfig: an entry of `{section}s` has no `{section}` mapping.")
    return body


def _text(section: dict[str, Any], key: str) -> str:
    value = section.get(key) or ""
    if not isinstance(value, str):
        raise InputError(f"kubeconfig: `{key}` must be text.")
    if value in ("REDACTED", "DATA+OMITTED"):
        raise InputError(f"kubeconfig: kubectl has hidden `{key}`. Print it with `kubectl config view --flatten`.")
    return value.strip()


def _pem(section: dict[str, Any], key: str) -> str:
    try:
        decoded = base64.b64decode("".join(_text(section, key).split()), validate=True)
    except ValueError:
        decoded = None
    if decoded is None or not PEM_TEXT.fullmatch(decoded):
        raise InputError(f"kubeconfig: `{key}` is not base64 of a PEM file.")
    return decoded.decode()


def read_server(address: str) -> str:
    url = _url(address)
    if url.scheme != "https" or url.auth:
        raise InputError("kubeconfig: `server` must be an https:// address with no user name or query.")
    return url.url.rstrip("/")


def read_proxy(address: str) -> tuple[str, str]:
    """Its address, which may be shown, and its login, which may not. No error quotes either."""
    if not address:
        return "", ""
    if address.lower().startswith("socks"):
        raise InputError("kubeconfig: `proxy-url` is a SOCKS proxy. Leastwise uses only http:// and https:// proxies.")
    url = _url(address)
    if url.scheme not in PROXY_PORTS or url.path not in (None, "/"):
        raise InputError(
            "kubeconfig: `proxy-url` must be an http:// or https:// address with no path or query. "
            "Percent-encode any / ? or # in its password."
        )
    login = f"{url.auth}:" if url.auth and ":" not in url.auth else url.auth or ""
    return f"{url.scheme}://{url.host}:{url.port or PROXY_PORTS[url.scheme]}", login


def _url(address: str) -> Url:
    """Empty unless it has a host, and no query."""
    try:
        url = parse_url(address)
    except ValueError:
        return Url()
    return url if _is_host(url.host or "") and not set(address) & set("?#") else Url()


def _server_name(name: str) -> str:
    if name and not _is_host(name):
        raise InputError("kubeconfig: `tls-server-name` is not a host name.")
    return name


def _is_host(name: str) -> bool:
    """`ssl` raises errors of its own for a name with a NUL, or with an empty or overlong label."""
    return len(name) <= MAX_HOST_LENGTH and HOST.fullmatch(name) is not None


def _check_credential(endpoint: Endpoint) -> None:
    if not endpoint.token and not (endpoint.client_certificate and endpoint.client_key):
        raise InputError(f"kubeconfig: the user has no token, and no client certificate with its key. {OWN_IDENTITY}")
    if not re.fullmatch(r"[!-~]*", endpoint.token):
        raise InputError("kubeconfig: `token` holds a space, a line break or a character outside ASCII.")
    try:
        pools.tls_context(endpoint.authority)
    except (ssl.SSLError, ValueError):
        raise InputError("kubeconfig: `certificate-authority-data` holds no certificate.") from None
    try:
        pools.tls_context(endpoint.authority, endpoint.client_certificate, endpoint.client_key)
    except ssl.SSLError:
        raise InputError("kubeconfig: the client certificate and key are unreadable, or are not a pair.") from None
