"""Fetches a catalog's files from its image, its catalogd or its upload."""

import hashlib
import io
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from urllib3 import BaseHTTPResponse
from urllib3.exceptions import HTTPError

from extensions.archives import MIB
from extensions.errors import InputError
from extensions.ingest.images import pull_catalog
from extensions.ingest.unpacking import Folder, unpack_upload
from extensions.models import Catalog, CatalogUpload, RegistryCredential
from extensions.models.registries import access_of
from extensions.net import pools
from extensions.registry.images import resolve_digest
from extensions.registry.references import parse_reference

EVERYTHING = "/api/v1/all"
DOWNLOAD = "catalog.json"


class Edition(NamedTuple):
    digest: str
    last_modified: str = ""


def fetch(catalog: Catalog, into: Path) -> Edition:
    """Where the digest is the one in service, the folder may be left empty."""
    if catalog.image:
        return _from_image(catalog, into)
    return _from_catalogd(catalog, into) if catalog.url else _from_upload(catalog, into)


def _from_image(catalog: Catalog, into: Path) -> Edition:
    reference, access = parse_reference(catalog.image), access_of(RegistryCredential.objects.for_catalogs())
    if catalog.digest and resolve_digest(reference, access) == catalog.digest:
        return Edition(catalog.digest)
    return Edition(parse_reference(pull_catalog(reference, access, into)).digest)


def _from_upload(catalog: Catalog, into: Path) -> Edition:
    data = CatalogUpload.objects.get(catalog=catalog).data
    digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
    if digest != catalog.digest:
        unpack_upload(io.BytesIO(data), catalog.filename, into)
    return Edition(digest)


def _from_catalogd(catalog: Catalog, into: Path) -> Edition:
    url = catalog.url.rstrip("/").removesuffix(EVERYTHING) + EVERYTHING
    headers = {"Accept-Encoding": "gzip"}
    if catalog.last_modified:
        headers["If-Modified-Since"] = catalog.last_modified
    context = pools.tls_context()
    for credential in RegistryCredential.objects.for_catalogs().exclude(authority=""):
        context.load_verify_locations(cadata=credential.authority)
    try:
        with (
            pools.pool_manager(ssl_context=context) as pool,
            pool.request("GET", url, headers=headers, preload_content=False, redirect=False) as reply,
        ):
            if reply.status == HTTPStatus.NOT_MODIFIED and catalog.last_modified:
                return Edition(catalog.digest, catalog.last_modified)
            return _download(reply, url, into)
    except HTTPError as error:
        raise InputError(f"{url} could not be read: {pools.explain(error)}.") from None


def _download(reply: BaseHTTPResponse, url: str, into: Path) -> Edition:
    if reply.status != HTTPStatus.OK:
        raise InputError(f"{url} answered with status {reply.status}.")
    Folder(into, url).write(DOWNLOAD, reply.stream(MIB, decode_content=True))
    with (into / DOWNLOAD).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Edition(f"sha256:{digest}", reply.headers.get("Last-Modified", ""))
