"""Giving a revision's images their digests, and holding them and its source to the account's signing keys."""

from collections.abc import Iterator
from typing import Any

from extensions.bundles.postrender.images import NamedImage, images_in, with_images
from extensions.errors import printable
from extensions.manifests.masks import with_plain_masks
from extensions.manifests.objects import Manifest
from extensions.manifests.values import digest
from extensions.models import Extension, Reason, RegistryCredential, Revision
from extensions.models.status import halt_if
from extensions.registry.references import CheckedImage, with_digest
from extensions.registry.urls import OCI
from extensions.sources.checks import Answer, Question, answer_to
from extensions.sources.pulls import Credentials

UNSIGNED_SOURCE = "Its source cannot carry a signature, so signing keys vouch only for its images."


def vouched_for(extension: Extension, revision: Revision, code: str, *, reads_anew: bool = False) -> list[Manifest]:
    """The revision's objects with digests, where those are asked for. It sets the `provenance`, and adds warnings.

    What a revision in play has found for the same `code`, a digest of the declaration, holds. So no mere setting
    moves an image.
    """
    keys, earlier = extension.service_account.public_keys, {} if reads_anew else _earlier(extension, code)
    is_asked_for = bool(keys or extension.resolve_digests)
    if not is_asked_for and not earlier:
        return revision.manifests
    named = images_in(revision.manifests)
    images = {each.image: _with_known_digest(extension, each.image, earlier) for each in named if each.is_whole}
    if is_asked_for:
        checked = _checked(extension, revision, sorted(set(images.values())), earlier)
        images = {written: with_digest(image, checked[image].digest) for written, image in images.items()}
        revision.warnings = list(dict.fromkeys([*revision.warnings, *_warnings(revision, named, bool(keys))]))
    found = {
        _tag_key(extension, written): image.rpartition("@")[2] for written, image in images.items() if image != written
    }
    revision.provenance = {"code": code, "digests": earlier.get("digests", {}) | found}
    if keys:
        revision.provenance["signatures"] = _signatures(checked)
    return with_images(revision.manifests, images)


def verify_rollback(extension: Extension, revision: Revision) -> None:
    """Its objects stay as they were, so a tag among them cannot be vouched for."""
    if not extension.service_account.public_keys:
        return
    images = sorted({each.image for each in images_in(revision.manifests) if each.is_whole})
    cause = f"revision {revision.rollback_of} names it by tag, and only a digest can be verified. Release the pin."
    by_tag = {image: CheckedImage(problem=f"{image}: {cause}") for image in images if "@" not in image}
    halt_if(_problems(revision, by_tag), Reason.SIGNATURE_UNVERIFIED)
    earlier = _earlier(extension, revision.provenance.get("code", ""))  # its copy may have passed newer keys
    checked = _checked(extension, revision, images, earlier)
    revision.provenance = revision.provenance | {"signatures": _signatures(checked)}


def _earlier(extension: Extension, code: str) -> dict[str, Any]:
    in_play = (f"{role}_revision" for role in ("proposed", "target", "applied", "pinned"))
    revisions: Iterator[Revision] = filter(None, (getattr(extension, name) for name in in_play))
    return next((each.provenance for each in revisions if each.provenance.get("code") == code), {})


def _tag_key(extension: Extension, image: str) -> str:
    return digest([extension.salt.hex, image])  # a secret value may name it


def _with_known_digest(extension: Extension, image: str, earlier: dict[str, Any]) -> str:
    known = earlier.get("digests", {}).get(_tag_key(extension, image))
    return with_digest(image, known) if known else image


def _checked(extension: Extension, revision: Revision, images: list[str], earlier: dict[str, Any]) -> Answer:
    """Registries are asked only for what is not known yet."""
    account = extension.service_account
    source = _signed_source(revision) if account.public_keys else ""
    signers, known = account.trusted(earlier.get("signatures", {})), {}
    for image in filter(None, (*images, source)):
        if (named := image.partition("@")[2]) and (named in signers or not account.public_keys):
            known[image] = CheckedImage(named, signers.get(named, ""))
    unknown = [image for image in images if image not in known]
    source = "" if source in known else source
    if not unknown and not source:
        return known
    credentials = RegistryCredential.objects.for_account(account)
    for_source = RegistryCredential.objects.for_catalogs() if revision.catalog else credentials
    answer = answer_to(Question(unknown, _ids(credentials), account.signing_keys, source, _ids(for_source)), extension)
    is_unresolved = any(not each.digest for each in answer.values())
    halt_if(_problems(revision, answer), Reason.IMAGE_UNRESOLVED if is_unresolved else Reason.SIGNATURE_UNVERIFIED)
    return known | answer


def _signed_source(revision: Revision) -> str:
    """Empty for an upload, Git and a chart repository, which a person has chosen. A catalog must not choose so."""
    if revision.catalog and not revision.image:
        problem = f"The catalog {revision.catalog} gives {revision.title} without an image, and so without a signature."
        halt_if([problem], Reason.SIGNATURE_UNVERIFIED)
    return "" if "://" in (reference := revision.image.removeprefix(OCI)) else reference


def _signatures(checked: Answer) -> dict[str, str]:
    return {each.digest: each.signed_by for each in checked.values()}


def _ids(credentials: Credentials) -> list[int]:
    return sorted(credentials.values_list("pk", flat=True))


def _problems(revision: Revision, answer: Answer) -> Iterator[str]:
    """A registry's complaint quotes the image and its host, so it is withheld where a secret value names those."""
    if not (failed := {image: each for image, each in answer.items() if each.problem}):
        return
    named, shown = images_in(revision.manifests), _shown(revision)
    for image, result in failed.items():
        user = next((each for each in named if each.image in (image, image.partition("@")[0])), None)
        if not user:
            yield f"The source: {result.problem}"
        elif user.image in shown:
            yield f"{user.key}: {result.problem}"
        else:
            failure = "cannot be verified" if result.digest else "has no digest that can be read"
            yield f"{user.key}: an image that a secret value names {failure}. To see why, name it in the open."


def _warnings(revision: Revision, named: list[NamedImage], has_keys: bool) -> Iterator[str]:
    if has_keys and not _signed_source(revision):
        yield UNSIGNED_SOURCE
    shown = _shown(revision)
    for each in named:
        if not each.is_whole:
            image = printable(each.image) if each.image in shown else "an image"
            yield f"{each.key} names {image} without a fixed tag, so that gets no digest and is not verified."


def _shown(revision: Revision) -> set[str]:
    masked = with_plain_masks(revision.manifests, revision.masks)
    return {each.image for each in images_in(masked)}
