"""One repository of a registry. Whatever it returns has been checked against its digest."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from urllib3 import BaseHTTPResponse

from extensions.registry.access import RegistryAccess
from extensions.registry.auth import authorization, refusal
from extensions.registry.errors import AbsentError, RegistryError
from extensions.registry.references import DIGEST, DOCKER_HUB, TAG, Reference
from extensions.registry.transport import RegistryTransport, RegistryUnreachableError, discard, origin

MAX_DOCUMENT_BYTES = 4 * 1024 * 1024
MAX_TAGS = 100_000
_NEXT_PAGE = re.compile(r'<([^>]*)>[^,]*\brel="?next\b')
MANIFEST_TYPES = (
    "application/vnd.oci.image.index.v1+json",
    "application/vnd.oci.image.manifest.v1+json",
    "application/vnd.docker.distribution.manifest.list.v2+json",
    "application/vnd.docker.distribution.manifest.v2+json",
)


@dataclass(frozen=True)
class Descriptor:
    digest: str
    size: int
    media_type: str = field(default="", compare=False)


def tag_for(digest: str) -> str:
    algorithm, _, value = digest.partition(":")
    return f"{algorithm}-{value[:64]}"


class Repository:
    def __init__(self, reference: Reference, access: RegistryAccess, transport: RegistryTransport) -> None:
        self.reference = reference
        self.deadline = transport.deadline
        self._transport = transport
        self._login = access.login_for(reference)
        self._host = "registry-1.docker.io" if reference.registry == DOCKER_HUB else reference.registry
        self._scheme = "https"
        self._may_drop_tls = access.allows_plain_http(reference.registry)
        self._headers = {"Accept": ", ".join(MANIFEST_TYPES), "User-Agent": "leastwise"}

    def digest_of(self, tag: str) -> str:
        """Asks with HEAD first, which registries do not count against their limits."""
        response = self._request("HEAD", f"manifests/{tag}")
        discard(response)
        digest = response.headers.get("Docker-Content-Digest", "")
        return digest if response.status == 200 and DIGEST.fullmatch(digest) else self.manifest(tag)[1]

    def tags(self) -> list[str]:
        """From every page. Only the query of a link is followed, so the login stays with this repository."""
        tags: list[str] = []
        query = ""
        while True:
            response = self._get(f"tags/list{query}", f"repository {self.reference.repository}")
            content = b"".join(self._transport.chunks(response, MAX_DOCUMENT_BYTES, "the list of tags"))
            try:
                tags += [tag for tag in json.loads(content).get("tags") or () if TAG.fullmatch(tag)]
                link = _NEXT_PAGE.search(response.headers.get("Link", ""))
                following = f"?{urlsplit(link[1]).query}" if link else query
            except (ValueError, AttributeError, TypeError, RecursionError):
                raise RegistryError("the registry's list of tags cannot be read.") from None
            if len(tags) > MAX_TAGS:
                raise RegistryError(f"it has more than {MAX_TAGS:,} tags. Name one version.")
            if following == query:
                return tags
            query = following

    def manifest(self, name: str) -> tuple[bytes, str]:
        """The manifest or index with this tag or digest, and its digest."""
        response = self._get(f"manifests/{name}", f"manifest {name}")
        content = b"".join(self._transport.chunks(response, MAX_DOCUMENT_BYTES, "the manifest"))
        claims = (name, response.headers.get("Docker-Content-Digest", ""))
        expected = next(filter(DIGEST.fullmatch, claims), "")
        algorithm = expected.partition(":")[0] or "sha256"
        digest = f"{algorithm}:{hashlib.new(algorithm, content).hexdigest()}"
        if expected and digest != expected:
            raise RegistryError(f"the manifest does not match its digest {expected}.")
        return content, digest

    def referrers(self, digest: str) -> bytes:
        """An index of what refers to a manifest. Where the registry does not keep one, clients do, under a tag."""
        response = self._request("GET", f"referrers/{digest}")
        if response.status == 200:
            return b"".join(self._transport.chunks(response, MAX_DOCUMENT_BYTES, "the list of referrers"))
        discard(response)  # it should be a 404, but registries that lack the route answer in many ways
        return self.manifest(tag_for(digest))[0]

    def blob(self, descriptor: Descriptor) -> Iterator[bytes]:
        """A blob in chunks. Use none of them before the last, after which they are verified."""
        what = f"blob {descriptor.digest}"
        algorithm, _, expected = descriptor.digest.partition(":")
        checksum, size = hashlib.new(algorithm), 0
        for chunk in self._transport.chunks(self._get(f"blobs/{descriptor.digest}", what), descriptor.size, what):
            checksum.update(chunk)
            size += len(chunk)
            yield chunk
        if (size, checksum.hexdigest()) != (descriptor.size, expected):
            raise RegistryError(f"{what} does not match its digest and size.")

    def _get(self, path: str, what: str) -> BaseHTTPResponse:
        response = self._request("GET", path)
        if response.status == 200:
            return response
        discard(response)  # its text could repeat a credential
        if response.status in (401, 403):
            raise refusal(self._login)
        if response.status == 404:
            raise AbsentError(f"the registry has no {what}.")
        raise RegistryError(f"the registry answered HTTP {response.status} for {what}.")

    def _request(self, method: str, path: str) -> BaseHTTPResponse:
        response, answered_by = self._send(method, path)
        # Only the registry may ask for a login, and not a host that it redirects to.
        if response.status != 401 or origin(answered_by) != origin(self._url(path)):
            return response
        discard(response)
        challenge = response.headers.get("WWW-Authenticate", "")
        self._headers["Authorization"] = authorization(
            self._transport, challenge, self.reference.repository, self._login
        )
        return self._send(method, path)[0]

    def _send(self, method: str, path: str) -> tuple[BaseHTTPResponse, str]:
        may_drop_tls, self._may_drop_tls = self._may_drop_tls, False  # the first request settles it
        try:
            return self._transport.send(method, self._url(path), self._headers)
        except RegistryUnreachableError as error:
            if not may_drop_tls or error.untrusted:
                raise
        self._scheme = "http"
        return self._transport.send(method, self._url(path), self._headers)

    def _url(self, path: str) -> str:
        return f"{self._scheme}://{self._host}/v2/{self.reference.repository}/{path}"
