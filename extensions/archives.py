"""Walks tar and zip archives that nobody vouches for. Callers set the limits, and word the refusals."""

import gzip
import io
import stat
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple, cast

MIB = 1024 * 1024
GZIP_MAGIC = b"\x1f\x8b"
TAR_MAGIC, TAR_MAGIC_OFFSET = (b"ustar\0", b"ustar  \0"), 257
ZIP_END = b"PK\x05\x06"
ZIP_MAGIC = (b"PK\x03\x04", ZIP_END)
# The standard library reports a damaged archive in all of these ways.
DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    struct.error,
    EOFError,
    IndexError,
    OverflowError,
    RuntimeError,
    ValueError,
)

_ZIP_ENCRYPTED = 0x1
_CLUTTER = frozenset({".git", ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini"})

Opener = Callable[[], IO[bytes]]


class Member(NamedTuple):
    """An entry as the archive states it. Judge it first, and open it before asking for the next."""

    name: str
    size: int
    open: Opener
    is_folder: bool
    is_ordinary: bool  # a file or a folder
    is_encrypted: bool = False
    is_bounded: bool = True  # zipfile can limit the output of no compression but deflate


def is_archive(data: bytes) -> bool:
    return data.startswith((GZIP_MAGIC, *ZIP_MAGIC)) or data.startswith(TAR_MAGIC, TAR_MAGIC_OFFSET)


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that version control or a file manager leaves behind."""
    return name in _CLUTTER or name.startswith("._")


def has_magic(file: IO[bytes], magic: bytes) -> bool:
    """Leaves the file at its start."""
    file.seek(0)
    head = file.read(len(magic))
    file.seek(0)
    return head == magic


def gunzipped(file: IO[bytes]) -> IO[bytes]:
    """The content from its start, whether it is compressed or not."""
    return cast("IO[bytes]", gzip.GzipFile(fileobj=file, mode="rb")) if has_magic(file, GZIP_MAGIC) else file


def zip_members(file: IO[bytes]) -> list[Member]:
    archive = zipfile.ZipFile(file)  # it holds nothing but the file, which the caller closes
    return [
        Member(
            entry.orig_filename,
            entry.file_size,
            partial(archive.open, entry),
            is_folder=entry.filename.endswith(("/", "\\")),
            is_ordinary=stat.S_IFMT(entry.external_attr >> 16) in (0, stat.S_IFREG, stat.S_IFDIR),
            is_encrypted=bool(entry.flag_bits & _ZIP_ENCRYPTED),
            is_bounded=entry.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED),
        )
        for entry in archive.infolist()
    ]


def tar_members(stream: IO[bytes], max_read: int) -> Iterator[Member]:
    for header, opener in walk_tar(stream, max_read):
        yield Member(header.name, header.size, opener, header.isdir(), header.isfile() or header.isdir())


def walk_tar(
    stream: IO[bytes], max_read: int, *, needs_end: bool = True, on_read: Callable[[], None] = lambda: None
) -> Iterator[tuple[tarfile.TarInfo, Opener]]:
    """Goes forward only, and holds at most `max_read` bytes whatever the archive claims. Only a file has content."""
    with tarfile.TarFile(fileobj=cast("IO[bytes]", _Forward(stream, max_read, on_read)), encoding="utf-8") as archive:
        while header := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # or tarfile keeps every header
            yield header, partial(_open, archive, header)
        if needs_end:  # tarfile takes a damaged header for the end, which would lose every later file in silence
            stream.seek(archive.offset)
            if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise tarfile.ReadError("no end-of-archive marker")


def _open(archive: tarfile.TarFile, header: tarfile.TarInfo) -> IO[bytes]:
    return (archive.extractfile(header) if header.isfile() else None) or io.BytesIO()


class _Forward:
    """tarfile reads an extended header whole, whatever size it claims, and seeks wherever a size sends it."""

    def __init__(self, stream: IO[bytes], max_read: int, on_read: Callable[[], None]) -> None:
        self._stream, self._max_read, self._on_read = stream, max_read, on_read
        self.tell, self.seekable = stream.tell, stream.seekable

    def read(self, size: int) -> bytes:
        self._on_read()
        if not 0 <= size <= self._max_read:
            raise tarfile.ReadError("an oversized header")
        return self._stream.read(size)

    def seek(self, position: int) -> None:
        if position < self.tell():
            raise tarfile.ReadError("entries overlap")
        while missing := position - self.tell():  # by reading, so that `on_read` can stop a long skip
            if not self.read(min(missing, self._max_read, MIB)):
                raise EOFError
