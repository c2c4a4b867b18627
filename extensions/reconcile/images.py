"""The inventory of images. It follows from the revision and from what pods last reported, and makes no call itself."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from extensions.bundles.postrender.images import Use, images_in
from extensions.errors import InputError
from extensions.manifests.contents import MASK, containers, pod_template
from extensions.manifests.hooks import is_hook
from extensions.manifests.masks import with_plain_masks
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.models import DigestOrigin, Health, ImageUse, InventoryItem, RunningImage
from extensions.models.fields import storable
from extensions.reconcile.context import Desired, Pass
from extensions.registry.references import DIGEST, parse_reference


class Sighting(NamedTuple):
    container: str
    image: str
    digest: str  # empty until the node has pulled it


class Row(NamedTuple):
    """The columns of a `RunningImage`."""

    kind: str
    namespace: str
    workload: str
    container: str
    use: str
    image: str
    repository: str
    tag: str
    digest: str
    digest_from: str
    signed_by: str = ""


def sightings(run: Pass, pods: list[Manifest]) -> list[list[str]]:
    """As an inventory item keeps them. An `imageID` with no repository is of the config, which no registry knows."""
    found = set()
    for pod in pods:
        status = pod.get("status") or {}
        statuses = (*(status.get("initContainerStatuses") or ()), *(status.get("containerStatuses") or ()))
        digests = {each["name"]: each.get("imageID", "").partition("@")[2] for each in statuses}
        for container in containers(pod["spec"]):
            digest = digests.get(container["name"], "")
            found.add(Sighting(container["name"], container["image"], digest if DIGEST.fullmatch(digest) else ""))
    return [list(each) for each in sorted(found) if run.redacted(each.image) == each.image]


def record_images(run: Pass, desired: Desired) -> None:
    """It writes only what differs."""
    extension = run.extension
    stored = {Row(*facts): pk for pk, *facts in extension.running_images.values_list("pk", *Row._fields)}
    signers = extension.service_account.trusted(desired.revision.provenance.get("signatures", {}))
    wanted = {
        row._replace(signed_by=signers.get(row.digest, "") if row.digest_from == DigestOrigin.MANIFEST else "")
        for row in _current(run, desired)
    }
    # Until a workload has rolled out or is pruned, the pods of its former images may still run.
    lagging = {key[1:] for key, item in run.inventory().items() if _may_lag(desired, item)}
    known = {_identity(row) for row in wanted}
    wanted |= {row for row in stored if row[:3] in lagging and _identity(row) not in known}
    if wanted != stored.keys():
        with run.lease.holding():
            extension.running_images.filter(pk__in=[pk for row, pk in stored.items() if row not in wanted]).delete()
            added = sorted(wanted - stored.keys())
            RunningImage.objects.bulk_create(RunningImage(extension=extension, **row._asdict()) for row in added)


def _identity(row: Row) -> tuple[str, ...]:
    return (*row[:6], row.digest if row.digest_from == DigestOrigin.MANIFEST else "")


def _may_lag(desired: Desired, item: InventoryItem) -> bool:
    if item.key not in desired.objects:
        return item.key not in desired.hook_keys
    return not desired.is_applied(item) or item.health != Health.HEALTHY


def _current(run: Pass, desired: Desired) -> Iterator[Row]:
    revision, inventory = desired.revision, run.inventory()
    for manifest in filter(pod_template, with_plain_masks(revision.manifests, revision.masks)):
        key = ObjectKey.of(manifest)
        if revision.hooks and is_hook(manifest):
            yield from (_row(key, each.holder, ImageUse.HOOK, each.image) for each in images_in([manifest]))
        elif key in desired.objects and (item := inventory.get(key)) and desired.is_applied(item):
            yield from _of_workload(manifest, [Sighting(*each) for each in item.pod_images or ()])


def _of_workload(manifest: Manifest, seen: list[Sighting]) -> Iterator[Row]:
    """Pods may have more than the manifest does, or something else, where admission has changed them."""
    key, named = ObjectKey.of(manifest), images_in([manifest])
    hidden = {each.holder for each in named if each.use == Use.CONTAINER and MASK in each.image}
    pulled = [each for each in seen if each.digest and each.container not in hidden]
    written = {(each.holder, each.image) for each in named if each.use == Use.CONTAINER}
    for each in named:
        is_reported = each.use == Use.CONTAINER and any(pod[:2] == (each.holder, each.image) for pod in pulled)
        if "@" in each.image or not is_reported:
            yield _row(key, each.holder, each.use, each.image, is_whole=each.is_whole)
    for container, image, digest in pulled:
        if "@" not in image or (container, image) not in written:
            yield _row(key, container, ImageUse.CONTAINER, image, digest, DigestOrigin.POD)


def _row(
    key: ObjectKey,
    holder: str,
    use: str,
    image: str,
    reported: str = "",
    origin: str = DigestOrigin.MANIFEST,
    *,
    is_whole: bool = True,
) -> Row:
    repository, tag, digest = "", "", reported
    with suppress(InputError):  # it is hidden, or no node could pull it
        reference = parse_reference(image)
        repository, tag, digest = reference.name, reference.tag if is_whole else "", reference.digest or reported
    name = image.partition("@")[0]
    facts = (*key[1:], holder, use, name, repository, tag, digest, origin if digest else "")
    return Row(*storable(list(map(str, facts))))
