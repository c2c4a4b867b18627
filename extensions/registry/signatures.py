"""Finds the signatures that `cosign sign` has put beside an image. Whose they are is for `cosign.py` to say."""

import base64
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from extensions.registry.errors import AbsentError
from extensions.registry.references import DIGEST
from extensions.registry.repository import Descriptor, Repository, tag_for

BUNDLE_TYPE = "application/vnd.dev.sigstore.bundle.v0.3+json"
SIMPLE_SIGNING_TYPE = "application/vnd.dev.cosign.simplesigning.v1+json"
STATEMENT_TYPE = "application/vnd.in-toto+json"
SIGNING_PREDICATE = "https://sigstore.dev/cosign/sign/v1"
PREDICATE_ANNOTATION = "dev.sigstore.bundle.predicateType"
SIGNATURE_ANNOTATION = "dev.cosignproject.cosign/signature"
# In an index that it keeps under a tag, cosign gives the type of the config in place of the artifact's.
LISTED_AS = (BUNDLE_TYPE, "application/vnd.oci.empty.v1+json", None)

MOST_READ = 50  # of referrers, and of one manifest's layers
MAX_SIGNATURE_BYTES = 256 * 1024


class Signature(NamedTuple):
    payload: bytes
    value: bytes
    is_statement: bool  # in a Sigstore bundle; otherwise of the older form

    def is_of(self, digest: str) -> bool:
        """Whether the payload vouches for this digest. An attestation, such as a scan's result, vouches for nothing."""
        algorithm, _, value = digest.partition(":")
        match _parsed(self.payload):
            case {"predicateType": predicate, "subject": [*subjects]} if self.is_statement:
                named = (subject.get("digest") for subject in subjects if isinstance(subject, dict))
                return predicate == SIGNING_PREDICATE and {algorithm: value} in named
            case {"critical": {"type": "cosign container image signature", "image": {"docker-manifest-digest": named}}}:
                return not self.is_statement and named == digest
        return False


def signatures_of(repository: Repository, digest: str) -> Iterator[Signature]:
    """Each is fetched when it is asked for. What is malformed is passed over, since it must not hide a good one."""
    with suppress(AbsentError):
        listed = filter(_may_be_signature, _entries(repository.referrers(digest), "manifests"))
        for entry in islice(listed, MOST_READ):
            with suppress(AbsentError):
                yield from _in_manifest(repository, entry["digest"])
    with suppress(AbsentError):
        yield from _in_manifest(repository, f"{tag_for(digest)}.sig")


def _may_be_signature(entry: dict[str, Any]) -> bool:
    predicate = _annotation(entry, PREDICATE_ANNOTATION)
    return entry.get("artifactType") in LISTED_AS and predicate in ("", SIGNING_PREDICATE)


def _in_manifest(repository: Repository, name: str) -> Iterator[Signature]:
    for layer in _entries(repository.manifest(name)[0], "layers")[::-1][:MOST_READ]:  # the newest is the last
        if layer.get("mediaType") in (BUNDLE_TYPE, SIMPLE_SIGNING_TYPE) and layer["size"] <= MAX_SIGNATURE_BYTES:
            content = b"".join(repository.blob(Descriptor(layer["digest"], layer["size"])))
            with suppress(ValueError):  # not base64
                yield from _in_layer(layer, content)


def _in_layer(layer: dict[str, Any], content: bytes) -> Iterator[Signature]:
    if layer["mediaType"] == SIMPLE_SIGNING_TYPE:
        yield Signature(content, base64.b64decode(_annotation(layer, SIGNATURE_ANNOTATION)), is_statement=False)
        return
    match _parsed(content):
        case {"dsseEnvelope": {"payload": str(payload), "signatures": [{"sig": str(value)}]}}:
            yield Signature(base64.b64decode(payload), base64.b64decode(value), is_statement=True)


def _entries(document: bytes, field: str) -> list[dict[str, Any]]:
    parsed = _parsed(document)
    entries = parsed.get(field) if isinstance(parsed, dict) else None
    return list(filter(_is_descriptor, entries)) if isinstance(entries, list) else []


def _is_descriptor(entry: Any) -> bool:
    match entry:
        case {"digest": str(digest), "size": int(size)}:
            return bool(DIGEST.fullmatch(digest)) and size >= 0
    return False


def _annotation(entry: dict[str, Any], name: str) -> str:
    annotations = entry.get("annotations")
    return str(annotations.get(name, "")) if isinstance(annotations, dict) else ""


def _parsed(content: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(content)
    return None
