"""Registering catalogs. Reading one is a worker's job, so these return before it has any content."""

from typing import IO, TypedDict, Unpack

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from extensions.actions.access import name_of, require_overall_administrator
from extensions.actions.errors import blaming
from extensions.actions.records import lock, save_checked
from extensions.archives import MIB
from extensions.errors import InputError
from extensions.events.recording import record_created, record_deleted, record_updated
from extensions.events.webhooks import check_url
from extensions.jobs.wake import refresh_soon, wake_subscribers
from extensions.models import PRESETS, Catalog, CatalogState, CatalogUpload
from extensions.models.fields import seal_bytes
from extensions.registry.references import parse_reference

MAX_UPLOAD_BYTES = 256 * MIB
ONE_ORIGIN = "Give exactly one of an image, a URL and a file."


class CatalogSettings(TypedDict, total=False):
    priority: int
    poll_minutes: int


@transaction.atomic
def register_catalog(
    user: User,
    *,
    name: str,
    image: str = "",
    url: str = "",
    file: IO[bytes] | None = None,
    filename: str = "",
    **settings: Unpack[CatalogSettings],
) -> Catalog:
    """The name of a preset needs no image."""
    require_overall_administrator(user)
    if name in PRESETS and not (image or url or file):
        image = PRESETS[name].image
    catalog = Catalog(name=name, **settings)
    _set_origin(catalog, image, url, file, filename)
    save_checked(catalog)
    _keep_upload(catalog, file)
    record_created(catalog, name_of(user))
    refresh_soon(Catalog.objects.filter(pk=catalog.pk))
    return catalog


@transaction.atomic
def update_catalog(
    user: User,
    catalog: Catalog,
    *,
    image: str = "",
    url: str = "",
    file: IO[bytes] | None = None,
    filename: str = "",
    **settings: Unpack[CatalogSettings],
) -> Catalog:
    """What is left out stays. The old content serves until that of a new origin has been read."""
    require_overall_administrator(user)
    catalog = lock(catalog)
    before = catalog.declaration()
    for field, value in settings.items():
        setattr(catalog, field, value)
    if file or (image, url) not in (("", ""), (catalog.image, catalog.url)):
        _set_origin(catalog, image, url, file, filename)
        _keep_upload(catalog, file)
    save_checked(catalog)
    if record_updated(catalog, name_of(user), before, also=("file",) if file else ()):
        refresh_soon(Catalog.objects.filter(pk=catalog.pk))
    if catalog.priority != before["priority"]:
        wake_subscribers()
    return catalog


def refresh_catalog(user: User, catalog: Catalog) -> None:
    require_overall_administrator(user)
    refresh_soon(Catalog.objects.filter(pk=catalog.pk))


@transaction.atomic
def delete_catalog(user: User, catalog: Catalog) -> None:
    """What was installed from it keeps running, and is repaired from its stored revision."""
    require_overall_administrator(user)
    catalog = lock(catalog, to_delete=True)  # waits for a batch that is being written
    record_deleted(catalog, name_of(user))
    catalog.delete()
    wake_subscribers()


def _set_origin(catalog: Catalog, image: str, url: str, file: IO[bytes] | None, filename: str) -> None:
    if sum(map(bool, (image, url, file))) != 1:
        raise ValidationError({"image": ONE_ORIGIN})
    if image:
        with blaming("image"):
            parse_reference(image)
    if url:
        with blaming("url"):
            if set(url) & set("@?#"):  # it is shown to everyone, and exported
                raise InputError("Everyone can read this URL, so it cannot hold a user name, a password or a query.")
            check_url(url)
    catalog.image, catalog.url, catalog.filename = image, url, (filename or "upload") if file else ""
    catalog.state, catalog.message, catalog.last_modified, catalog.failures = CatalogState.PENDING, "", "", 0
    catalog.leased_until = None  # a refresh that is reading the old origin may write no more


def _keep_upload(catalog: Catalog, file: IO[bytes] | None) -> None:
    CatalogUpload.objects.filter(catalog=catalog).delete()
    if not file:
        return
    if not 0 < len(data := file.read(MAX_UPLOAD_BYTES + 1)) <= MAX_UPLOAD_BYTES:
        raise ValidationError({"file": f"The file is empty, or larger than {MAX_UPLOAD_BYTES // MIB} MiB."})
    CatalogUpload.objects.create(catalog=catalog, sealed_data=seal_bytes(data))
