"""Gathers the declarations of files, folders and standard input. What is unquoted stays text for the server."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from extensions.archives import is_clutter
from extensions.errors import InputError
from extensions.gitops.references import embed, read_file, references
from extensions.gitops.scalars import check_numbers, type_free_form
from extensions.manifests.yaml import read_documents

SUFFIXES = (".yaml", ".yml", ".json")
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
    paths = list(paths)
    distinct = {_real(file): file for path in paths for file in _files_at(path)}
    files = [_read(path, stdin) for path in distinct.values()]
    problems: list[str] = []
    documents = []
    for file in _without_referenced(files):
        problems += file.problems
        for place, document in file.documents:
            try:
                if kinds is None or str(document.get("kind")) in kinds:
                    embed(document, file.path.parent)
                check_numbers(document)
            except InputError as error:
                problems += [f"{place}: {problem}" for problem in error.problems]
            documents.append((place, document))
    if problems:
        raise InputError(*problems)
    if not documents:
        names = ", ".join(map(_name, paths))
        raise InputError(f"{names}: no declarations. In a folder, files must end in {', '.join(SUFFIXES)}.")
    return documents


def _files_at(path: Path) -> Iterator[Path]:
    if not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where reading would say why)
        yield path
        return
    for folder, folders, names in os.walk(path, onerror=_refuse):
        folders[:] = sorted(filter(_is_visible, folders))
        yield from (
            Path(folder, name) for name in sorted(names) if _is_visible(name) and name.lower().endswith(SUFFIXES)
        )


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}.")


def _is_visible(name: str) -> bool:
    return not name.startswith(".") and not is_clutter(name)


def _read(path: Path, stdin: IO[bytes]) -> _File:
    try:
        return _File(path, list(parse(stdin.read() if path == STDIN else read_file(path), _name(path))))
    except InputError as error:
        return _File(path, [], error.problems)


def _without_referenced(files: list[_File]) -> Iterator[_File]:
    """A bundle's manifests, or a kubeconfig, may lie in the folder that declares them."""
    named = {
        _real(path)
        for file in files
        for _, document in file.documents
        for path in references(document, file.path.parent).values()
        if not _real(file.path).is_relative_to(_real(path))  # `path: .` must not hide the other declarations
    }
    for file in files:
        real = _real(file.path)
        if named.isdisjoint((real, *real.parents)):
            yield file


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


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
