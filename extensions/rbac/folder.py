"""Keeps the grants of several extensions in one kustomization.

Each printed grant holds its namespaces and its account, and kustomize refuses an object that it meets twice. So what
extensions can share gets a file of its own, named after the object, and a second grant finds it there.
"""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from extensions.errors import InputError
from extensions.manifests.objects import OWNER_LABEL, Manifest, ObjectKey, check_label, check_subdomain
from extensions.manifests.yaml import write_documents
from extensions.rbac.grant import GRANT_LABEL

HEADER = "# Written by Leastwise, which lists the files beside it. Refer to this folder from your own kustomization.\n"

_FOLDERS = ("namespaces", "accounts", "extensions")


def write_grants(manifests: Iterable[Manifest], folder: Path) -> list[Path]:
    """Replaces these extensions' grants, and keeps those of others. Gives their files, in the order of applying."""
    files: dict[Path, list[Manifest]] = defaultdict(list)
    for manifest in manifests:
        files[folder / _file_of(manifest)].append(manifest)
    index = folder / "kustomization.yaml"
    try:
        if not _is_ours(folder, index):
            raise InputError(f"{folder} holds files that Leastwise did not write. Name a new or an empty folder.")
        _list_files(folder, index)  # first too, so that a run that is cut short leaves the folder ours
        for path, objects in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(write_documents(objects).encode())
        _list_files(folder, index)
    except OSError as error:
        raise InputError(f"{error.filename or folder}: {error.strerror}.") from error
    return list(files)


def _file_of(manifest: Manifest) -> str:
    """The names may come from a server, and become paths."""
    key = ObjectKey.of(manifest)
    labels = manifest["metadata"].get("labels", {})
    if extension := labels.get(GRANT_LABEL) or labels.get(OWNER_LABEL):  # a lock's grant holds the operator's roles
        check_label(extension, "The extension name")
        return f"extensions/{extension}.yaml"
    check_subdomain(key.name, f"The name of a {key.kind}")
    if key.kind == "Namespace":
        return f"namespaces/{key.name}.yaml"
    check_label(key.namespace, "The service account's namespace")
    return f"accounts/{key.namespace}.{key.name}.yaml"


def _is_ours(folder: Path, index: Path) -> bool:
    if index.exists():
        return HEADER.strip().encode() in index.read_bytes()
    return not any(any(folder.glob(pattern)) for pattern in ("[kK]ustomization*", *(f"{f}/*.yaml" for f in _FOLDERS)))


def _list_files(folder: Path, index: Path) -> None:
    resources = [f"{name}/{path.name}" for name in _FOLDERS for path in sorted((folder / name).glob("*.yaml"))]
    kustomization = {"apiVersion": "kustomize.config.k8s.io/v1beta1", "kind": "Kustomization", "resources": resources}
    folder.mkdir(parents=True, exist_ok=True)
    index.write_bytes((HEADER + write_documents([kustomization])).encode())
