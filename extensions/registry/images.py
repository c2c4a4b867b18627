"""Pulls bundle and catalog images, from a mirror first where there is one."""

import tempfile
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from extensions.archives import MIB
from extensions.bundles.files import Collector, Files
from extensions.errors import InputError
from extensions.registry.access import Access
from extensions.registry.errors import RegistryError, quoted
from extensions.registry.layers import Parts, files_under, split_path
from extensions.registry.manifests import read_image, read_labels
from extensions.registry.references import Reference, parse_reference
from extensions.registry.repository import Repository
from extensions.registry.transport import Deadline, Transport

__all__ = ["CONFIGS_LABEL", "RegistryError", "pull_bundle", "pull_catalog", "resolve_digest"]

Result = TypeVar("Result")

CONFIGS_LABEL = "operators.operatorframework.io.index.configs.v1"
DATABASE_LABEL = "operators.operatorframework.io.index.database.v1"
# Each covers a mirror and its source together.
RESOLVE_SECONDS = 90
BUNDLE_SECONDS = 180
CATALOG_SECONDS = 900
MAX_BUNDLE_DOWNLOAD_BYTES = 512 * MIB  # a few bundles are built on a base image
MAX_CATALOG_BYTES = 4096 * MIB  # to download, and again to unpack

_BUNDLE_ROOTS = (("manifests",), ("metadata",))


def resolve_digest(reference: Reference | str, access: Access) -> str:
    """The digest that a reference names now, such as `sha256:…`. One that has a digest needs no request."""
    wanted = _parsed(reference)
    return wanted.digest or _pull(wanted, access, RESOLVE_SECONDS, lambda source: source.digest_of(wanted.tag))


def pull_bundle(reference: Reference | str, access: Access) -> tuple[Files, str]:
    """The files under manifests/ and metadata/, and the reference pinned by digest."""
    wanted = _parsed(reference)
    files, digest = _pull(wanted, access, BUNDLE_SECONDS, _read_bundle)
    return files, str(wanted.pinned(digest))


def pull_catalog(reference: Reference | str, access: Access, into: Path) -> str:
    """Unpacks a catalog into a new or empty folder, which a failure leaves empty. Returns the pinned reference."""
    wanted = _parsed(reference)
    into.mkdir(parents=True, exist_ok=True)
    return str(wanted.pinned(_pull(wanted, access, CATALOG_SECONDS, lambda source: _unpack_catalog(source, into))))


def _parsed(reference: Reference | str) -> Reference:
    return parse_reference(reference) if isinstance(reference, str) else reference


def _pull(reference: Reference, access: Access, seconds: float, read: Callable[[Repository], Result]) -> Result:
    problems: list[str] = []
    with closing(Transport(access, Deadline(seconds))) as transport:
        for source in access.sources_of(reference):
            place = str(source) if source == reference else f"{source} (a mirror)"
            try:
                return read(Repository(source, access, transport))
            except InputError as error:
                problems += [f"{place}: {problem}" for problem in error.problems]
            except OSError as error:
                problems.append(f"{place}: could not be unpacked: {error.strerror}.")
    raise RegistryError(*problems)


def _read_bundle(repository: Repository) -> tuple[Files, str]:
    image = read_image(repository)
    collector, files = Collector("the bundle"), {}
    for parts, size, content in files_under(repository, image, _BUNDLE_ROOTS, MAX_BUNDLE_DOWNLOAD_BYTES):
        if path := collector.admit("/".join(parts), size):
            files[path] = b"".join(content)
    if not files:
        raise RegistryError("not a bundle image: it has no files under /manifests or /metadata.")
    return dict(sorted(files.items())), image.digest


def _unpack_catalog(repository: Repository, into: Path) -> str:
    image = read_image(repository)
    root = _catalog_root(read_labels(repository, image))
    total = 0
    with tempfile.TemporaryDirectory(dir=into) as staging:
        for parts, size, content in files_under(repository, image, [root], MAX_CATALOG_BYTES):
            if (total := total + size) > MAX_CATALOG_BYTES:
                raise RegistryError(f"the catalog unpacks to more than {MAX_CATALOG_BYTES // MIB:,} MiB.")
            target = Path(staging, *parts[len(root) :])
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as file:
                file.writelines(content)
        if not (unpacked := list(Path(staging).iterdir())):
            raise RegistryError(f"it has no files under {quoted('/' + '/'.join(root))}, which its label names.")
        for entry in unpacked:
            entry.rename(into / entry.name)
    return image.digest


def _catalog_root(labels: dict[str, Any]) -> Parts:
    if (folder := labels.get(CONFIGS_LABEL)) and isinstance(folder, str):
        return split_path(folder)
    if DATABASE_LABEL in labels:
        raise RegistryError("this is a SQLite catalog. Convert it to a file-based one with `opm migrate`.")
    raise RegistryError(f"not a catalog image: it lacks the label {CONFIGS_LABEL}.")
