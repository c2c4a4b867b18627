"""Reads grants back from a file, or from a folder that `--output-dir` wrote. Whoever made them is not trusted."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from extensions.errors import InputError
from extensions.gitops.disk import SUFFIXES, read_file
from extensions.gitops.files import STDIN
from extensions.manifests.objects import Manifest, ObjectKey, owner_of
from extensions.manifests.shapes import MapOf, Required, conform
from extensions.manifests.yaml import read_documents
from extensions.rbac.bounds import check_size
from extensions.rbac.grant import GRANT_LABEL, RESERVED_PREFIX
from extensions.rbac.objects import is_role

INDEX = "kustomization.yaml"

_METADATA = {"name": Required(str), "namespace": str, "labels": MapOf(str), "annotations": MapOf(str)}
_OBJECT = {"apiVersion": Required(str), "kind": Required(str), "metadata": Required(_METADATA)}
_ROLE = {"rules": [{name: [str] for name in ("apiGroups", "resources", "resourceNames", "nonResourceURLs", "verbs")}]}


def read_grants(path: Path, stdin: IO[bytes]) -> dict[str, list[Manifest]]:
    """By extension. What names none, as a namespace does, is under the empty name."""
    name = "standard input" if path == STDIN else str(path)
    if path == STDIN:
        objects = list(_objects(stdin.read(), name))
    else:
        files = _listed(path) if os.path.isdir(path) else [path]  # noqa: PTH112 (reading says why it is none)
        objects = [manifest for file in files for manifest in _objects(read_file(file), str(file))]
    grants: dict[str, list[Manifest]] = {}
    for manifest in objects:
        metadata = manifest["metadata"]
        grants.setdefault((metadata.get("labels") or {}).get(GRANT_LABEL) or owner_of(metadata) or "", []).append(
            manifest
        )
    if not grants.keys() - {""}:
        raise InputError(f"{name}: holds no grant. `leastwise get grant` prints one.")
    if repeated := [key for key, count in Counter(map(ObjectKey.of, objects)).items() if count > 1]:
        raise InputError(*(f"{name}: holds {key} more than once." for key in repeated))
    return grants


def _objects(data: bytes, source: str) -> Iterator[Manifest]:
    documents = (item for document in read_documents(data, source) for item in _unlisted(document))
    for number, document in enumerate(documents, 1):
        place = f"{source}, document {number}"
        key = ObjectKey.of(conform(document, _OBJECT, place))
        if is_role(key) and key.name.startswith(RESERVED_PREFIX):
            if conform(document, _ROLE, place) != document:
                raise InputError(f"{place}: the rules of {key} hold a null.")
            check_size([document])
        yield document


def _unlisted(document: Any) -> list[Any]:
    is_list = isinstance(document, dict) and document.get("kind") == "List" and isinstance(document.get("items"), list)
    return document["items"] if is_list else [document]


def _listed(folder: Path) -> list[Path]:
    """All that kustomize, or kubectl, would take from the folder. A patch or a base would change that unseen."""
    index = folder / INDEX
    match read_documents(read_file(index), str(index)):
        case [{"apiVersion": str(), "kind": "Kustomization", "resources": list(names), **others}] if not others:
            present = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if _would_be_read(path)}
        case _:
            raise InputError(f"{index}: must only list files, as `--output-dir` writes it. Nothing else is verified.")
    listed = list(map(str, names))
    problems = [f"{index}: lists {name}, which is no file of this folder." for name in listed if name not in present]
    problems += [f"{index}: does not list {name}." for name in sorted(present - {INDEX, *listed})]
    if problems:
        raise InputError(*problems)
    return [folder / name for name in listed]


def _would_be_read(path: Path) -> bool:
    return path.is_file() and (path.name.lower().endswith(SUFFIXES) or path.name == "Kustomization")
