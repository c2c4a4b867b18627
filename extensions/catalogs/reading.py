"""Reads a catalog, with one document or one package in memory at a time."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from extensions.archives import is_archive
from extensions.bundles.files import read_path
from extensions.catalogs import schemas
from extensions.catalogs.assembly import RELEASE, Spool, assemble
from extensions.catalogs.entries import read_bundle
from extensions.catalogs.folders import read_release
from extensions.catalogs.model import Inline, Package, Problem
from extensions.catalogs.walking import place_of, walk
from extensions.errors import InputError
from extensions.manifests.shapes import conform
from extensions.manifests.yaml import stream_documents

__all__ = ["Inline", "Problem", "read_catalog"]

_FAULT = "fault"  # the kind of part that condemns its package
_MAX_PROBLEMS_PER_FILE = 20


def read_catalog(path: Path) -> Iterator[Package | Inline | Problem]:
    """The content of a folder, a file or an archive. Places are relative to it.

    Packages come last and in order of name, since any file may add to any of them. So an Inline may belong to a
    package that then comes as a Problem.
    """
    try:
        if path.is_dir() or not _is_archive(path):
            yield from _read(path)
            return
        with TemporaryDirectory(prefix="leastwise-catalog-") as folder:
            _unpack(path, Path(folder))
            yield from _read(Path(folder))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error


def _is_archive(path: Path) -> bool:
    if path.exists() and not path.is_file():
        return False  # a pipe can be read only once
    with path.open("rb") as file:
        return is_archive(file.read(512))


def _unpack(archive: Path, folder: Path) -> None:
    for name, content in read_path(archive).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _read(root: Path) -> Iterator[Package | Inline | Problem]:
    with closing(Spool()) as spool:
        for found in walk(root) if root.is_dir() else [root]:
            if isinstance(found, Problem):
                yield found
                continue
            place = place_of(found, root)
            try:
                yield from (_read_folder if found.is_dir() else _read_file)(found, place, spool)
            except InputError as error:
                yield _problem(error, place)
            except OSError as error:
                yield Problem(place, f"{error.strerror}.")
        for name, place in spool.packages():
            yield _package(name, place, spool)


def _read_folder(folder: Path, place: str, spool: Spool) -> Iterator[Inline]:
    files = read_path(folder)
    described, release = read_release(files, place)
    _keep(spool, release.package, schemas.BUNDLE, described.entry.name, place, described)
    spool.add(release.package, RELEASE, described.entry.name, place, release)
    yield Inline(release.package, described.entry.name, files)


def _read_file(path: Path, source: str, spool: Spool) -> Iterator[Inline | Problem]:
    problems = 0
    with path.open("rb") as file:
        for line, document in stream_documents(file, source):
            for found in _read_document(document, f"{source}, line {line}", spool):
                problems += isinstance(found, Problem)
                if isinstance(found, Inline) or problems <= _MAX_PROBLEMS_PER_FILE:
                    yield found
    if problems > _MAX_PROBLEMS_PER_FILE:
        yield Problem(source, f"{problems - _MAX_PROBLEMS_PER_FILE:,} more documents cannot be read.")


def _read_document(document: Any, place: str, spool: Spool) -> Iterator[Inline | Problem]:
    if isinstance(document, InputError):
        yield _problem(document, place)
        return
    package = ""
    try:
        folded = schemas.with_folded_keys(document, place)
        if folded["schema"] not in schemas.DOCUMENTS:
            return
        package = schemas.owner_of(folded)
        if len(folded) < len(document):
            raise InputError(f"{place}: two of its keys differ only in case.")
        yield from _read_part(conform(folded, schemas.DOCUMENTS[folded["schema"]], place), package, place, spool)
    except InputError as error:
        if package:
            spool.add(package, _FAULT, "", place, _problem(error, place))
        else:
            yield _problem(error, place)


def _read_part(document: dict[str, Any], package: str, place: str, spool: Spool) -> Iterator[Inline]:
    schema = document["schema"]
    name = package if schema == schemas.DEPRECATIONS else document["name"]
    if not package:
        raise InputError(f"{place}: a package's name must be one short line of printable text.")
    part, files = read_bundle(document, place) if schema == schemas.BUNDLE else (document, {})
    _keep(spool, package, schema, name, place, part)
    if files:
        yield Inline(package, name, files)


def _keep(spool: Spool, package: str, schema: str, name: str, place: str, part: Any) -> None:
    if not schemas.is_name(name):
        raise InputError(f"{place}: its name must be one short line of printable text.")
    if earlier := spool.place_of(package, schema, name):
        raise InputError(f"{place}: the {schema} {name} is also in {earlier}.")
    spool.add(package, schema, name, place, part)


def _package(name: str, place: str, spool: Spool) -> Package | Problem:
    if fault := next(spool.values(name, _FAULT), None):
        return Problem(fault.place, f"{fault.message} The package {name} is left out.", name)
    try:
        return assemble(name, spool)
    except InputError as error:
        return Problem(place, f"The package {name} is left out. {error}", name)


def _problem(error: InputError, place: str) -> Problem:
    """An error starts with a place of its own, which may be more exact."""
    named, _, cause = error.problems[0].partition(": ")
    if cause and named.startswith(place.partition(", line ")[0]):
        return Problem(named, cause)
    return Problem(place, cause or named)
