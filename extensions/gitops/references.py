"""Fields that name a local file. The client puts in what they name, since the server reads no path."""

import base64
import os
from pathlib import Path
from typing import Any

from extensions.archives import MIB
from extensions.bundles.files import pack, read_path
from extensions.bundles.helm.values import read_values
from extensions.bundles.sops import is_encrypted
from extensions.errors import InputError
from extensions.gitops.scalars import typed_config
from extensions.manifests.yaml import decode, read_documents

MAX_FILE_BYTES = 90 * MIB  # as base64, it still fits a request

# By kind, each reference and the field that it fills.
REFERENCES = {
    "Cluster": {"kubeconfig_file": "kubeconfig"},
    "RegistryCredential": {"docker_config_file": "docker_config", "authority_file": "authority"},
    "Sink": {"url_file": "url", "secret_file": "secret"},
    "Catalog": {"path": "content"},
    "Bundle": {"path": "content"},
    "Extension": {
        "values_file": "values",
        "secret_values_file": "secret_values",
        "secret_config_file": "secret_config",
    },
}
ONE_LINE = ("url", "secret")


def references(document: dict[str, Any], folder: Path) -> dict[str, Path]:
    """By field. `folder` holds the document's file."""
    if not isinstance(spec := document.get("spec"), dict):
        return {}
    named = {field: spec[field] for field in REFERENCES.get(str(document.get("kind")), {}) if field in spec}
    return {field: _local(name, folder) for field, name in named.items() if name and isinstance(name, str)}


def embed(document: dict[str, Any], folder: Path) -> None:
    problems, paths = [], references(document, folder)
    for field, target in REFERENCES.get(str(document.get("kind")), {}).items():
        if isinstance(spec := document.get("spec"), dict) and field in spec:
            try:
                _fill(spec, target, paths.get(field))
            except InputError as error:
                problems += [f"spec.{field}: {problem}" for problem in error.problems]
            del spec[field]
    if problems:
        raise InputError(*problems)


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than {MAX_FILE_BYTES // MIB} MiB.")
    return data


def _local(name: str, folder: Path) -> Path:
    """A file that was written on Windows works in a pipeline too."""
    name = name.replace("\\", "/").replace("\0", "\ufffd")
    return Path(name).expanduser() if name.startswith("~/") else folder / name


def _fill(spec: dict[str, Any], target: str, path: Path | None) -> None:
    if not path:
        raise InputError("Must name a file.")
    if spec.get(target):
        raise InputError(f"Give either this or {target}.")
    if target in REFERENCES["Extension"].values():
        spec[target] = _mapping_in(path, target)
        return
    if target != "content":
        text = decode(read_file(path), str(path))
        spec[target] = text.strip() if target in ONE_LINE else text
        return
    is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises where reading would say why)
    spec["content"] = base64.b64encode(pack(read_path(path)) if is_folder else read_file(path)).decode()
    spec.setdefault("filename", f"{path.resolve().name}.tar.gz" if is_folder else path.name)


def _mapping_in(path: Path, target: str) -> dict[str, Any]:
    mapping = (_read_config if target == "secret_config" else read_values)(read_file(path), str(path))
    if is_encrypted(mapping):
        raise InputError(f"{path}: is encrypted with SOPS. Decrypt it first.")
    if not mapping and target != "values":  # far more often a step of a pipeline that failed than a wish
        raise InputError(f"{path}: is empty. To clear what is stored, declare `{target}: null`.")
    return mapping


def _read_config(data: bytes, source: str) -> dict[str, Any]:
    match read_documents(data, source, verbatim=True) or [{}]:
        case [dict() as config]:
            return dict(typed_config(config))
    raise InputError(f"{source}: must be one YAML document, with keys and values at the top.")
