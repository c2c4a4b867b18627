"""Fields that name a local file. What they name is put in before a document is applied."""

import base64
from pathlib import Path
from typing import Any

from extensions.bundles.files import pack
from extensions.bundles.helm.values import read_values
from extensions.bundles.sops import is_encrypted
from extensions.errors import InputError
from extensions.gitops.disk import LOCAL, Disk
from extensions.gitops.scalars import parts_of, typed_config
from extensions.manifests.yaml import decode, read_documents

# By kind, each reference and the field that it fills.
REFERENCES = {
    "Cluster": {"kubeconfig_file": "kubeconfig"},
    "RegistryCredential": {"docker_config_file": "docker_config", "authority_file": "authority"},
    "Sink": {"url_file": "url", "secret_file": "secret"},
    "GitFolder": {"webhook_secret_file": "webhook_secret"},
    "Catalog": {"path": "content"},
    "Bundle": {"path": "content"},
    "Extension": {
        "values_file": "values",
        "secret_values_file": "secret_values",
        "secret_config_file": "secret_config",
    },
}
ONE_LINE = ("url", "secret", "webhook_secret")


def references(document: dict[str, Any], folder: Path, disk: Disk = LOCAL) -> dict[str, Path]:
    """By field. `folder` holds the document's file."""
    if not isinstance(spec := document.get("spec"), dict):
        return {}
    named = {field: spec[field] for field in REFERENCES.get(str(document.get("kind")), {}) if field in spec}
    return {field: _local(name, folder, disk) for field, name in named.items() if name and isinstance(name, str)}


def named_files(document: dict[str, Any], folder: Path, disk: Disk) -> list[Path]:
    return [path for _, part in parts_of(document) for path in references(part, folder, disk).values()]


def embed(document: dict[str, Any], folder: Path, disk: Disk = LOCAL) -> None:
    problems = []
    for place, part in parts_of(document):
        paths = references(part, folder, disk)
        for field, target in REFERENCES.get(str(part.get("kind")), {}).items():
            if isinstance(spec := part.get("spec"), dict) and field in spec:
                try:
                    _fill(spec, target, paths.get(field), disk)
                except InputError as error:
                    problems += [f"{place}.{field}: {problem}" for problem in error.problems]
                del spec[field]
    if problems:
        raise InputError(*problems)


def _local(name: str, folder: Path, disk: Disk) -> Path:
    """A file that was written on Windows works in a pipeline too."""
    name = name.replace("\\", "/").replace("\0", "\ufffd")
    return disk.at_home(name) if name.startswith("~/") else folder / name


def _fill(spec: dict[str, Any], target: str, path: Path | None, disk: Disk) -> None:
    if not path:
        raise InputError("Must name a file.")
    if spec.get(target):
        raise InputError(f"Give either this or {target}.")
    if target in REFERENCES["Extension"].values():
        spec[target] = _mapping_in(disk.read(path), path, target)
        return
    if target != "content":
        text = decode(disk.read(path), str(path))
        spec[target] = text.strip() if target in ONE_LINE else text
        return
    is_folder = disk.is_folder(path)
    spec["content"] = base64.b64encode(pack(disk.read_folder(path)) if is_folder else disk.read(path)).decode()
    spec.setdefault("filename", f"{disk.real(path).name}.tar.gz" if is_folder else path.name)


def _mapping_in(data: bytes, path: Path, target: str) -> dict[str, Any]:
    mapping = (_read_config if target == "secret_config" else read_values)(data, str(path))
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
