"""Takes the declarations out of a folder in Git, as `leastwise apply` would read them from a checkout."""

import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from extensions.archives import is_clutter
from extensions.bundles.files import KUSTOMIZATION_NAMES, Files, unwrapped
from extensions.bundles.helm.chart import METADATA
from extensions.bundles.kustomize.disk import from_nearest_top
from extensions.bundles.registry_v1.schemas import ANNOTATIONS
from extensions.errors import InputError
from extensions.gitops.disk import Disk, has_suffix, is_visible
from extensions.gitops.files import Placed, declarations_at
from extensions.ingest.artifacts import PULL_SECONDS, NoVersionError, naming
from extensions.ingest.git import absence
from extensions.ingest.trees import Tree
from extensions.registry.access import RegistryAccess
from extensions.registry.errors import RegistryError
from extensions.registry.git import HEAD, Commit, opened
from extensions.registry.transport import Deadline


@dataclass(frozen=True)
class Reading:
    commit: Commit
    documents: list[Placed] = field(default_factory=list, repr=False)
    problems: tuple[str, ...] = ()  # with any, the documents are not to be had


def read_declarations(url: str, ref: str, path: str, access: RegistryAccess, known: str = "") -> Reading | None:
    """None where the ref is still at the `known` commit. A folder that is not there has no declarations."""
    with naming(url, RegistryError), opened(url, access, Deadline(PULL_SECONDS)) as remote:
        found = remote.find(ref or HEAD)
        if found and found.commit == known:
            return None
        if not found or not (commit := remote.fetch(found)):
            raise NoVersionError(absence(ref))
        try:
            disk = CommitDisk(Tree(remote.entries(commit), remote.contents))
            return Reading(remote.describe(commit), declarations_at([Path(path.strip("/"))], disk=disk))
        except RegistryError:
            raise
        except InputError as error:
            return Reading(remote.describe(commit), problems=error.problems)


class CommitDisk(Disk):
    """No path, and no link, leads out of the commit."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._read: dict[Path, bytes] = {}

    def files_at(self, path: Path) -> Iterator[Path]:
        if not self.is_folder(path):
            yield from [path] if str(path) in self._tree else []
            return
        # All at once, since each read starts a process.
        files = self._tree.files_under(str(path), _holds_no_declaration)
        self._read |= {path / name: content for name, content in files.items()}
        yield from (path / name for name in files)

    def is_folder(self, path: Path) -> bool:
        return not path.is_absolute() and self._tree.is_folder(str(path))

    def at_home(self, name: str) -> Path:
        return Path("/", name)

    def real(self, path: Path) -> Path:
        found = self._tree.resolve(str(path))
        return Path("/", found.path if found and not found.fault else path)

    def read(self, path: Path) -> bytes:
        if path.is_absolute():
            raise InputError(f"{path}: a path in Git is relative to the file that names it.")
        if (content := self._read[path] if path in self._read else self._tree.get(str(path))) is None:
            raise InputError(f"{posixpath.normpath(path)}: the commit has no such file.")
        return content

    def read_folder(self, path: Path) -> Files:
        """The files that a checkout would give, so that `diff` there finds the same digest."""
        folder = self.real(path)
        files = self._tree.files_under(
            str(folder).strip("/"), lambda name: is_clutter(posixpath.basename(name.rstrip("/")))
        )
        if files.keys() & KUSTOMIZATION_NAMES and not files.keys() & {METADATA, ANNOTATIONS}:
            return from_nearest_top(folder, lambda top: _Below(self._tree, top)) or unwrapped(files)
        return unwrapped(files)


class _Below(Mapping[str, bytes]):
    def __init__(self, tree: Tree, top: Path) -> None:
        self._tree, self._prefix = tree, f"{top}/".lstrip("/")

    def __contains__(self, name: object) -> bool:
        return f"{self._prefix}{name}" in self._tree

    def __getitem__(self, name: str) -> bytes:
        return self._tree[self._prefix + name]

    def __iter__(self) -> Iterator[str]:
        return (path.removeprefix(self._prefix) for path in self._tree if path.startswith(self._prefix))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _holds_no_declaration(path: str) -> bool:
    name = posixpath.basename(path.rstrip("/"))
    return not is_visible(name) or not (path.endswith("/") or has_suffix(name))
