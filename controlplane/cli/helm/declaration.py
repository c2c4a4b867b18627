"""The documents that declare a release, and the files that they name."""

import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from controlplane.cli.helm.releases import Release, Values
from extensions.bundles.files import Files, pack
from extensions.errors import InputError
from extensions.manifests.objects import ObjectKey
from extensions.manifests.yaml import write_documents
from extensions.rbac.needs import namespaces_of

Document = dict[str, Any]

API_VERSION = "leastwise.io/v1"


@dataclass
class Import:
    release: Release
    name: str
    account: str
    folder: Path | None  # None where the declaration goes to standard output
    files: dict[Path, bytes] = field(default_factory=dict)

    def path_of(self, suffix: str) -> Path:
        return (self.folder or Path()) / f"{self.name}{suffix}"

    def documents(self, chart: str | Path | Files, values: Values, secret_values: Values) -> list[Document]:
        """`chart` is its repository, its place on disk, or its files."""
        release, bundles = self.release, []
        if isinstance(chart, str):
            source = {"chart": release.chart["name"], "repository": chart, "version": release.chart["version"]}
        else:
            path = self._named(chart) if isinstance(chart, Path) else self._added(".chart.tgz", pack(chart))
            source, bundles = {"bundle": self.name}, [_document("Bundle", self.name, {"path": path})]
        spec: Document = {"namespace": release.namespace, "service_account": self.account, "source": source}
        if release.name != self.name:
            spec["release_name"] = release.name
        if secret_values:
            spec["secret_values_file"] = self._added(".secret-values.yaml", write_documents([secret_values]).encode())
        others = namespaces_of(map(ObjectKey.of, [*release.objects, *release.hooks])) - {release.namespace}
        return [
            *(_document("TargetNamespace", namespace) for namespace in (release.namespace, *sorted(others))),
            _document("ServiceAccount", self.account, namespace=release.namespace),
            *bundles,
            _document("Extension", self.name, spec | ({"values": values} if values else {})),
        ]

    def write(self, *, force: bool) -> None:
        """A file that is in the way may be the only copy of another release's secrets."""
        try:
            taken = [path for path, data in self.files.items() if path.exists() and path.read_bytes() != data]
            if taken and not force:
                raise InputError(*(f"{path} exists, with other content. --force replaces it." for path in taken))
            for path, data in self.files.items():
                path.parent.mkdir(parents=True, exist_ok=True)
                with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:  # mode 0600
                    file.write(data)
                Path(file.name).replace(path)
        except OSError as error:
            raise InputError(f"{error.filename or self.folder}: {error.strerror}.") from None

    def _added(self, suffix: str, data: bytes) -> str:
        self.files[self.path_of(suffix)] = data
        return self._named(self.path_of(suffix))

    def _named(self, path: Path) -> str:
        """A path is read relative to the declaration, and standard output may end up anywhere."""
        return os.path.relpath(path.resolve(), self.folder.resolve()) if self.folder else str(path.resolve())


def _document(kind: str, name: str, spec: Document | None = None, **metadata: str) -> Document:
    document = {"apiVersion": API_VERSION, "kind": kind, "metadata": {"name": name, **metadata}}
    return document | {"spec": spec} if spec else document
