"""The URLs of chart repositories and of Git, and asking one for something with the login that belongs to it."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from urllib3 import BaseHTTPResponse
from urllib3.util import Url, parse_url

from extensions.errors import InputError
from extensions.registry.access import RegistryAccess, RegistryLogin
from extensions.registry.auth import unprompted
from extensions.registry.errors import RegistryError
from extensions.registry.references import Reference, canonical_host, names_a_host, parse_reference
from extensions.registry.transport import Deadline, RegistryTransport, discard, origin

OCI = "oci://"
_DEFAULT_PORT = {"https": ":443", "http": ":80"}


def check_url(text: str, schemes: tuple[str, ...], advice: str) -> Url:
    """For a URL that is declared, and so shown. No message repeats it, since it may hold a password."""
    scheme, separator, rest = text.partition("://")
    if not separator or scheme not in schemes:
        raise InputError(advice)
    if "@" in rest.partition("/")[0] or re.match(r"[^/\[]*:(?!\d*/).*@", rest):  # a password may hold a slash
        raise InputError("The URL holds a login. Leave it out, and store it as a registry credential of your team.")
    if "?" in rest or "#" in rest:
        raise InputError("The URL must have no ? or #. Store a token as a registry credential of your team.")
    if not re.fullmatch(r"[!-~]+", text):
        raise InputError("The URL must have no spaces, and only ASCII. Write other characters as %XX.")
    try:
        url = parse_url(text)
    except ValueError:
        url = Url()
    if not url.host:
        raise InputError("The URL has no valid host and port.")
    return url


def check_repository_url(text: str) -> None:
    url = check_url(text, ("https", "http", "oci"), "A chart repository's URL starts with https:// or oci://.")
    if (url.path or "").endswith(("/index.yaml", ".tgz")):
        raise InputError("Give the URL of the folder that holds index.yaml, and not that of a file.")
    if url.scheme == "oci":
        if not names_a_host(f"{url.netloc}/"):
            raise InputError("After oci:// comes a registry's host, such as registry.example or registry:5000.")
        parse_reference(f"{text.removeprefix(OCI).rstrip('/')}/chart")


def check_git_url(text: str) -> None:
    advice = "Give the repository's https:// URL, and store its login as a registry credential of your team."
    check_url(text, ("https", "http"), f"Git is read over HTTPS alone, never by SSH, git:// or from a path. {advice}")


def shown(url: str) -> str:
    """Without a login or a signature."""
    return parse_url(url)._replace(auth=None, query=None, fragment=None).url


class Site:
    """A repository that is served over HTTP. Its login goes to its own scheme, host and port, and nowhere else."""

    def __init__(self, url: str, access: RegistryAccess, deadline: Deadline) -> None:
        self.url = url.rstrip("/")
        self.transport = RegistryTransport(access, deadline, peer="the repository")
        self.access = access
        if url.startswith("http:") and not access.allows_plain_http(host := parse_url(url).netloc or ""):
            raise RegistryError(f"{host} is not among a registry credential's plain-HTTP hosts. Use https://.")

    def close(self) -> None:
        self.transport.close()

    def send(
        self, method: str, url: str, headers: Mapping[str, str], body: bytes | None = None
    ) -> tuple[BaseHTTPResponse, str]:
        """The answer, unread, and the URL that gave it. Anything but 200 and 304 is an error."""
        login = self._login_for(url)
        sent = {"User-Agent": "leastwise", **headers} | ({"Authorization": unprompted(login)} if login else {})
        response, answered_by = self.transport.send(method, url, sent, body)
        if response.status in (200, 304):
            return response, answered_by
        discard(response)  # its text could repeat a credential
        host = parse_url(answered_by).netloc
        if response.status in (401, 403):
            if origin(answered_by) != origin(url):
                raise RegistryError(f"it redirects to {host}, which asks for a login. None follows a redirect.")
            if login:
                raise RegistryError(f"{host} refused the login. Check it, and that it may read this repository.")
            raise RegistryError(f"{host} asks for a login, and no registry credential has one for it.")
        path = quote(parse_url(url).path or "/", safe="/%+")[:200]
        raise RegistryError(f"{host} answered HTTP {response.status} for {path}.")

    def _login_for(self, url: str) -> RegistryLogin | None:
        places = [url, self.url.removesuffix(".git")] if origin(url) == origin(self.url) else [url]
        return self.access.login_for(*(_as_reference(parse_url(place)) for place in places))


def _as_reference(url: Url) -> Reference:
    host = (url.netloc or "").removesuffix(_DEFAULT_PORT[url.scheme or "https"])
    return Reference(canonical_host(host), (url.path or "").strip("/"))
