"""Writes a catalog that was uploaded or downloaded into a folder, within limits and a piece at a time."""

import gzip
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, cast

from extensions.bundles.limits import MIB, is_clutter
from extensions.errors import InputError

MAX_BYTES = 2048 * MIB
MAX_FILES = 200_000
MAX_TAR_HEADER_BYTES = MIB
TAR_MAGIC, TAR_MAGIC_OFFSET = (b"ustar\0", b"ustar  \0"), 257
GZIP_MAGIC = b"\x1f\x8b"
DAMAGE = (tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, ValueError)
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


class _SmallReads:
    """tarfile reads an extended header whole, whatever size it claims."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.seek, self.tell, self.seekable = stream.seek, stream.tell, stream.seekable

    def read(self, size: int) -> bytes:
        if not 0 <= size <= MAX_TAR_HEADER_BYTES:
            raise tarfile.ReadError("an oversized header")
        return self._stream.read(size)


def unpack_upload(upload: IO[bytes], filename: str, into: Path) -> None:
    """A tar, tar.gz or zip archive, or one file of JSON or YAML that may be gzipped."""
    folder = Folder(into, filename)
    try:
        if _decompressed(upload).read(tarfile.BLOCKSIZE).startswith(TAR_MAGIC, TAR_MAGIC_OFFSET):
            _untar(upload, folder)
        elif zipfile.is_zipfile(upload):
            _unzip(upload, folder)
        else:
            _copy(upload, filename, folder)
    except DAMAGE:
        raise InputError(f"{filename}: the archive is damaged, encrypted or cut short.") from None


def _untar(upload: IO[bytes], folder: Folder) -> None:
    stream = cast("IO[bytes]", _SmallReads(_decompressed(upload)))
    with tarfile.TarFile(fileobj=stream, encoding="utf-8") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or tarfile keeps every header
            wanted = folder.admit(member.name, member.size, is_ordinary=member.isfile() or member.isdir())
            if wanted and (content := archive.extractfile(member)):
                folder.write(member.name, _chunks(content))
        # tarfile takes a damaged or missing header for the end, which would lose every later package in silence.
        archive.fileobj.seek(archive.offset)
        if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("no end-of-archive marker")


def _unzip(upload: IO[bytes], folder: Folder) -> None:
    with zipfile.ZipFile(upload) as archive:
        for entry in archive.infolist():
            name = entry.filename.replace("\\", "/")
            is_ordinary = stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG, stat.S_IFDIR)
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile cannot bound the others
                raise zipfile.BadZipFile("unsupported compression")
            if folder.admit(name, entry.file_size, is_ordinary=is_ordinary) and not name.endswith("/"):
                with archive.open(entry) as content:
                    folder.write(name, _chunks(content))


def _copy(upload: IO[bytes], filename: str, folder: Folder) -> None:
    is_json = filename.lower().removesuffix(".gz").endswith((".json", ".jsonl"))
    folder.write("catalog.json" if is_json else "catalog.yaml", _chunks(_decompressed(upload)))


def _decompressed(upload: IO[bytes]) -> IO[bytes]:
    upload.seek(0)
    is_gzipped = upload.read(len(GZIP_MAGIC)) == GZIP_MAGIC
    upload.seek(0)
    return cast("IO[bytes]", gzip.GzipFile(fileobj=upload, mode="rb")) if is_gzipped else upload


def _chunks(content: IO[bytes]) -> Iterable[bytes]:
    return iter(partial(content.read, MIB), b"")
