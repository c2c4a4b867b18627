"""Reads a kustomization on disk whose bases lie outside its folder."""

import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from extensions.bundles.files import MAX_UNPACKED_BYTES, Files, check_link, holds_kustomization
from extensions.bundles.kustomize.references import Walk


def with_bases(folder: Path) -> Files | None:
    """What it needs, by path from the nearest folder that holds it all. None where that is its own."""
    return from_nearest_top(folder.resolve(), _Tree)


def from_nearest_top(folder: Path, files_below: Callable[[Path], Mapping[str, bytes]]) -> Files | None:
    for top in (folder, *folder.parents):
        walk = Walk(files_below(top)).start(folder.relative_to(top).as_posix())
        if not walk.leaves:
            break
    return None if top == folder else walk.checked().files


class _Tree(Mapping[str, bytes]):
    """The files under a folder, each read only when it is asked for."""

    def __init__(self, top: Path) -> None:
        self._top = top

    def __contains__(self, name: object) -> bool:
        return os.path.isfile(self._top / str(name))  # noqa: PTH113 (Path.is_file raises for a name that is too long)

    def __getitem__(self, name: str) -> bytes:
        path = self._top / name
        # The top may be as high as a reference says, so a link is held to the outermost kustomization around it.
        around = [self._top / parent for parent in reversed(Path(name).parents)]
        check_link(path, next(filter(holds_kustomization, around), path.parent))
        with path.open("rb") as file:
            return file.read(MAX_UNPACKED_BYTES + 1)

    def __iter__(self) -> Iterator[str]:
        return (path.relative_to(self._top).as_posix() for path in self._top.rglob("*") if path.is_file())

    def __len__(self) -> int:
        return sum(1 for _ in self)
