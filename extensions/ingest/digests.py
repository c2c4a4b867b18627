"""Resolves images to digests, and verifies their signatures. It needs no Django, so offline commands use it too."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from extensions.bundles.postrender.images import images_in, with_images
from extensions.errors import InputError
from extensions.ingest.artifacts import PULL_SECONDS
from extensions.manifests.objects import Manifest
from extensions.registry.access import RegistryAccess
from extensions.registry.cosign import signer_of
from extensions.registry.images import RESOLVE_SECONDS, pull
from extensions.registry.keys import SigningKey, read_keys
from extensions.registry.references import CheckedImage, parse_reference, with_digest
from extensions.registry.transport import Deadline
from extensions.registry.urls import OCI

AT_ONCE = 4


def with_digests(objects: Sequence[Manifest], access: RegistryAccess, keys: Iterable[str] = ()) -> list[Manifest]:
    """The objects as a revision would hold them, each image as `NAME:TAG@DIGEST`.

    With `keys` in PEM, one of them must have signed each image. An `InputError` names all that fail.
    """
    images = sorted({named.image for named in images_in(objects) if named.is_whole})
    checked = check_images(images, read_keys(keys), access, Deadline(PULL_SECONDS))
    if problems := [each.problem for each in checked.values() if each.problem]:
        raise InputError(*problems)
    return with_images(objects, {image: with_digest(image, each.digest) for image, each in checked.items()})


def verify_signature(reference: str, keys: Iterable[str], access: RegistryAccess) -> CheckedImage:
    """Of an image, or of a chart at `oci://…`, against keys in PEM. It raises an `InputError` with the cause.

    Give it the digest that was pulled, since a tag may have moved by now.
    """
    if not (trusted := read_keys(keys)):
        raise InputError("There is no key to verify a signature against.")
    checked = check_image(reference.removeprefix(OCI), trusted, access, Deadline(PULL_SECONDS))
    if checked.problem:
        raise InputError(checked.problem)
    return checked


def check_images(
    images: Sequence[str],
    keys: Sequence[SigningKey],
    access: RegistryAccess,
    deadline: Deadline,
    for_tags: RegistryAccess | None = None,
) -> dict[str, CheckedImage]:
    check = partial(check_image, keys=keys, access=access, deadline=deadline, for_tags=for_tags)
    with ThreadPoolExecutor(AT_ONCE, "check") as executor:
        return dict(zip(images, executor.map(check, images), strict=True))


def check_image(
    image: str,
    keys: Sequence[SigningKey],
    access: RegistryAccess,
    deadline: Deadline,
    for_tags: RegistryAccess | None = None,
) -> CheckedImage:
    """`for_tags` takes the place of `access` in reading a tag, where a mirror's answer cannot be checked."""
    digest = ""
    try:
        wanted = parse_reference(image)
        digest = wanted.digest or pull(
            wanted, for_tags or access, _left(deadline), lambda repository: repository.digest_of(wanted.tag)
        )
        signer = signer_of(replace(wanted, digest=digest), keys, access, _left(deadline)) if keys else None
    except InputError as error:
        return CheckedImage(digest, problem=" ".join(error.problems))
    return CheckedImage(digest, signer.fingerprint if signer else "")


def _left(deadline: Deadline) -> float:
    return min(round(deadline.seconds_left), RESOLVE_SECONDS)
