"""Gathers the declarations of files, folders and standard input. What is unquoted stays text for the server."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from extensions.errors import InputError
from extensions.gitops.disk import LOCAL, SUFFIXES, Disk
from extensions.gitops.references import embed, named_files
from extensions.gitops.scalars import check_numbers, type_free_form
from extensions.manifests.yaml import read_documents

STDIN = Path("-")

Placed = tuple[str, dict[str, Any]]


class _File(NamedTuple):
    path: Path
    documents: list[Placed]
    problems: tuple[str, ...] = ()


def gather(paths: Iterable[Path], stdin: IO[bytes], kinds: Collection[str] | None = None) -> list[Placed]:
    """Every document after its place, with the files that it names put in. All problems are raised together.

    With `kinds`, the files of no other kind are read, so a pipeline need not have a cluster's kubeconfig.
    """
    if not (documents := declarations_at(paths := list(paths), stdin, kinds)):
        names = ", ".join(map(_name, paths))
        raise InputError(f"{names}: no declarations. In a folder, files must end in {', '.join(SUFFIXES)}.")
    return documents


def declarations_at(
    paths: Iterable[Path], stdin: IO[bytes] | None = None, kinds: Collection[str] | None = None, disk: Disk = LOCAL
) -> list[Placed]:
    distinct = {disk.real(file): file for path in paths for file in disk.files_at(path)}
    files = [_read(path, stdin, disk) for path in distinct.values()]
    problems: list[str] = []
    documents = []
    for file in _without_referenced(files, disk):
        problems += file.problems
        for place, document in file.documents:
            try:
                if kinds is None or str(document.get("kind")) in kinds:
                    embed(document, file.path.parent, disk)
                check_numbers(document)
            except InputError as error:
                problems += [f"{place}: {problem}" for problem in error.problems]
            documents.append((place, document))
    if problems:
        raise InputError(*problems)
    return documents


def file_of(place: str) -> str:
    return place.rpartition(", document ")[0]


def _read(path: Path, stdin: IO[bytes] | None, disk: Disk) -> _File:
    try:
        return _File(path, list(parse(stdin.read() if stdin and path == STDIN else disk.read(path), _name(path))))
    except InputError as error:
        return _File(path, [], error.problems)


def _without_referenced(files: list[_File], disk: Disk) -> Iterator[_File]:
    """A bundle's manifests, or a kubeconfig, may lie in the folder that declares them."""
    named = {
        disk.real(path)
        for file in files
        for _, document in file.documents
        for path in named_files(document, file.path.parent, disk)
        if not disk.real(file.path).is_relative_to(disk.real(path))  # `path: .` must not hide the other declarations
    }
    for file in files:
        real = disk.real(file.path)
        if named.isdisjoint((real, *real.parents)):
            yield file


def _name(path: Path) -> str:
    return "standard input" if path == STDIN else os.fsencode(path).decode(errors="replace")


def parse(data: bytes, source: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each document after its place. A list of documents is taken apart."""
    documents = [item for document in read_documents(data, source, verbatim=True) for item in _unlisted(document)]
    places = [f"{source}, document {number}" for number in range(1, len(documents) + 1)]
    if strays := [place for place, document in zip(places, documents, strict=True) if not isinstance(document, dict)]:
        raise InputError(*(f"{place}: expected a mapping with apiVersion, kind and metadata." for place in strays))
    for place, document in zip(places, documents, strict=True):
        type_free_form(document)
        yield place, document


def _unlisted(document: Any) -> list[Any]:
    """`kubectl get` prints a List, and the API answers an export with `documents`."""
    if isinstance(document, dict) and str(document.get("kind")).endswith("List") and "items" in document:
        document = document["items"] or []
    elif isinstance(document, dict) and document.keys() == {"documents"}:
        document = document["documents"]
    return document if isinstance(document, list) else [document]
