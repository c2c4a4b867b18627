"""Writes a catalog that was uploaded or downloaded into a folder, within limits and a piece at a time."""

import tarfile
import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from extensions.archives import (
    DAMAGE,
    MIB,
    TAR_MAGIC,
    TAR_MAGIC_OFFSET,
    Member,
    gunzipped,
    is_clutter,
    tar_members,
    zip_members,
)
from extensions.errors import InputError

MAX_BYTES = 2048 * MIB
MAX_FILES = 200_000
MAX_TAR_HEADER_BYTES = MIB
CLASHES = (FileExistsError, IsADirectoryError, NotADirectoryError)


class Folder:
    def __init__(self, root: Path, source: str) -> None:
        self._root, self._source = root, source
        self._files = self._bytes = self._declared = 0

    def admit(self, name: str, size: int, *, is_ordinary: bool) -> bool:
        """Count an entry of an archive, and say whether it belongs to the catalog."""
        self._files += 1
        if self._files > MAX_FILES:
            raise InputError(f"{self._source}: holds more than {MAX_FILES:,} files and folders.")
        self._declared += max(size, 0)  # of clutter too, since skipping it means decompressing it
        self._require_room(self._declared)
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts:
            raise InputError(f"{self._source}: {name[:200]!r} points outside the catalog.")
        if any(map(is_clutter, path.parts)):
            return False
        if not is_ordinary:
            raise InputError(f"{self._source}: {name[:200]!r} is a link or a special file.")
        return True

    def write(self, name: str, chunks: Iterable[bytes]) -> None:
        path = self._root / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            file = path.open("xb")
        except CLASHES:
            raise InputError(f"{self._source}: {name[:200]!r} appears twice.") from None
        with file:
            for chunk in chunks:
                self._bytes += len(chunk)
                self._require_room(self._bytes)
                file.write(chunk)

    def _require_room(self, size: int) -> None:
        if size > MAX_BYTES:
            raise InputError(f"{self._source}: unpacks to more than {MAX_BYTES // MIB} MiB.")


def unpack_upload(upload: IO[bytes], filename: str, into: Path) -> None:
    """A tar, tar.gz or zip archive, or one file of JSON or YAML that may be gzipped."""
    folder = Folder(into, filename)
    try:
        if gunzipped(upload).read(tarfile.BLOCKSIZE).startswith(TAR_MAGIC, TAR_MAGIC_OFFSET):
            _extract(tar_members(gunzipped(upload), MAX_TAR_HEADER_BYTES), folder)
        elif zipfile.is_zipfile(upload):
            _extract((member._replace(name=member.name.replace("\\", "/")) for member in zip_members(upload)), folder)
        else:
            is_json = filename.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
            folder.write("catalog.json" if is_json else "catalog.yaml", _chunks(gunzipped(upload)))
    except DAMAGE:
        raise InputError(f"{filename}: the archive is damaged, encrypted or cut short.") from None


def _extract(members: Iterable[Member], folder: Folder) -> None:
    for member in members:
        if not member.is_bounded:
            raise zipfile.BadZipFile("unsupported compression")
        if folder.admit(member.name, member.size, is_ordinary=member.is_ordinary) and not member.is_folder:
            with member.open() as content:
                folder.write(member.name, _chunks(content))


def _chunks(content: IO[bytes]) -> Iterable[bytes]:
    return iter(partial(content.read, MIB), b"")
