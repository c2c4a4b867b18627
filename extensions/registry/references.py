"""Image references, read as container runtimes read them."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from extensions.errors import InputError

DOCKER_HUB = "docker.io"
DIGEST = re.compile(r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}")

_HUB_ALIASES = frozenset({"index.docker.io", "registry-1.docker.io"})
_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_HOST = re.compile(rf"(?:{_LABEL}(?:\.{_LABEL})*|\[[0-9a-f:]+\])(?::(?P<port>[0-9]{{1,5}}))?")
_PART = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REPOSITORY = re.compile(rf"{_PART}(?:/{_PART})*")
TAG = re.compile(r"\w[\w.-]{0,127}", re.ASCII)
_MAX_NAME = 255


@dataclass(frozen=True)
class Reference:
    registry: str
    repository: str
    tag: str = ""
    digest: str = ""  # wins over the tag

    def __str__(self) -> str:
        return self.name + (f":{self.tag}" if self.tag else "") + (f"@{self.digest}" if self.digest else "")

    @property
    def name(self) -> str:
        return f"{self.registry}/{self.repository}"

    def pinned(self, digest: str) -> "Reference":
        return replace(self, tag="", digest=digest)


class CheckedImage(NamedTuple):
    digest: str = ""  # empty where its tag could not be read
    signed_by: str = ""  # a key's fingerprint
    problem: str = ""


def with_digest(image: str, digest: str) -> str:
    """The tag stays for people, and for operators that read a version from it. A runtime goes by the digest."""
    return image if "@" in image else f"{image.strip()}@{digest}"


def parse_reference(text: str) -> Reference:
    """Reads `[HOST/]REPOSITORY[:TAG][@DIGEST]`. The defaults are Docker Hub and `latest`."""
    named, at, digest = text.strip().partition("@")
    # These two do not repeat the text, which may be a URL with a password in it.
    if "://" in named:
        raise InputError("An image reference has no scheme. Write it as HOST/REPOSITORY:TAG.")
    if at and not DIGEST.fullmatch(digest):
        raise InputError("In an image reference, @ is followed by a digest: sha256: and 64 hexadecimal digits.")
    host, path = named.split("/", 1) if names_a_host(named) else (DOCKER_HUB, named)
    repository, colon, tag = path.partition(":")
    registry = canonical_host(host)
    if cause := _fault(registry, repository, tag if colon else None):
        raise InputError(f"{named[:300]!r} is not an image reference: {cause}.")
    if registry == DOCKER_HUB and "/" not in repository:
        repository = f"library/{repository}"
    return Reference(registry, repository, tag or ("" if digest else "latest"), digest)


def names_a_host(text: str) -> bool:
    """Whether the text starts with a registry's host, as opposed to a folder or a user of Docker Hub."""
    first, slash, _ = text.partition("/")
    return bool(slash) and not first.startswith(".") and (first == "localhost" or "." in first or ":" in first)


def canonical_host(host: str) -> str:
    return DOCKER_HUB if host.lower() in _HUB_ALIASES else host.lower()


def _fault(registry: str, repository: str, tag: str | None) -> str:
    if len(registry) + len(repository) >= _MAX_NAME:
        return f"its name is longer than {_MAX_NAME} characters"
    if not (host := _HOST.fullmatch(registry)) or int(host["port"] or 0) > 65535:
        return "its host or port is not valid"
    if not _REPOSITORY.fullmatch(repository):
        return "a repository is lower-case letters and digits, joined by . _ - or /"
    if tag is not None and not TAG.fullmatch(tag):
        return "a tag is 1 to 128 letters, digits and . _ -"
    return ""
