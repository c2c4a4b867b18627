"""The dependencies that a chart names, those that it carries, and the versions that it has locked."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from extensions.bundles.files import Files
from extensions.bundles.helm.chart import METADATA, is_chart
from extensions.charts.archives import unpack_chart
from extensions.errors import InputError
from extensions.manifests.yaml import read_documents

SUBCHARTS = "charts"
_REQUIREMENTS = "requirements.yaml"  # where a chart of apiVersion v1 names them


class Dependency(NamedTuple):
    name: str
    version: str  # a range in the chart, and one version in its lock
    repository: str


def missing_dependencies(files: Files) -> list[Dependency]:
    """Those that are not under charts/. As for Helm, any version of the name will do."""
    if not is_chart(files):
        return []
    named = _dependencies(files, _REQUIREMENTS if _REQUIREMENTS in files else METADATA)
    carried = set(_carried(files)) if named else set()
    return [dependency for dependency in named if dependency.name not in carried]


def lock_name(files: Files) -> str:
    return "requirements.lock" if _document(files, METADATA).get("apiVersion") in (None, "v1") else "Chart.lock"


def locked_dependencies(files: Files) -> list[Dependency] | None:
    """None where the chart has no lock."""
    return _dependencies(files, name) if (name := lock_name(files)) in files else None


def _carried(files: Files) -> Iterator[str]:
    for path in files:
        match path.split("/"):
            case [folder, name, *_] if folder != SUBCHARTS or name.startswith(("_", ".")):
                continue
            case [_, _, file] if file == METADATA:
                yield str(_document(files, path).get("name"))
            case [_, name] if name.endswith(".tgz"):
                yield str(_document(unpack_chart(files[path], path), METADATA).get("name"))


def _dependencies(files: Files, path: str) -> list[Dependency]:
    entries = _document(files, path).get("dependencies") or []
    if not isinstance(entries, list) or not all(isinstance(entry, dict) and entry.get("name") for entry in entries):
        raise InputError(f"{path}: dependencies must be a list, in which each has a name.")
    return [Dependency(*(str(entry.get(key) or "").strip() for key in Dependency._fields)) for entry in entries]


def _document(files: Files, path: str) -> dict[str, Any]:
    try:
        documents = read_documents(files[path], path, verbatim=True)  # so that the version 1.10 does not become 1.1
    except InputError:
        documents = read_documents(files[path], path)  # Helm lets a key be repeated
    return documents[0] if documents and isinstance(documents[0], dict) else {}
