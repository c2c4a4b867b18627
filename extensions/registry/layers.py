"""Reads one layer as a stream of tar entries, in flat memory whatever it holds."""

import gzip
import sys
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from extensions.registry.errors import RegistryError
from extensions.registry.transport import CHUNK_BYTES, Deadline

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Entry = tuple[tarfile.TarInfo, Iterator[bytes]]  # read the content before asking for the next entry

_MAX_READ_BYTES = 4 * CHUNK_BYTES
_DAMAGE = (tarfile.TarError, gzip.BadGzipFile, zlib.error, zstd.ZstdError, EOFError, ValueError, RecursionError)


class _Forward:
    """A stream that watches the deadline while it skips, and refuses a header too large to hold in memory."""

    def __init__(self, stream: IO[bytes], deadline: Deadline) -> None:
        self._stream = stream
        self._deadline = deadline
        self.tell = stream.tell

    def read(self, size: int) -> bytes:
        self._deadline.check()
        if not 0 <= size <= _MAX_READ_BYTES:
            raise tarfile.ReadError("an oversized header")
        return self._stream.read(size)

    def seek(self, position: int) -> None:
        if position < self.tell():
            raise tarfile.ReadError("entries overlap")
        while missing := position - self.tell():
            if not self.read(min(missing, CHUNK_BYTES)):
                raise EOFError


def entries(blob: IO[bytes], deadline: Deadline) -> Iterator[Entry]:
    with _readable(), _decompressed(blob) as stream:
        forward = cast("IO[bytes]", _Forward(stream, deadline))
        with tarfile.TarFile(fileobj=forward, encoding="utf-8") as archive:
            while member := archive.next():
                archive.members.clear()  # type: ignore[attr-defined]  # or tarfile keeps every header
                yield member, _content(forward, member.size)


def _content(stream: IO[bytes], size: int) -> Iterator[bytes]:
    with _readable():
        for start in range(0, size, CHUNK_BYTES):
            wanted = min(CHUNK_BYTES, size - start)
            if len(chunk := stream.read(wanted)) < wanted:
                raise EOFError
            yield chunk


def _decompressed(blob: IO[bytes]) -> IO[bytes]:
    """Goes by the content, since tools mislabel their layers."""
    blob.seek(0)
    magic = blob.read(4)
    blob.seek(0)
    if magic.startswith(b"\x1f\x8b"):
        return cast("IO[bytes]", gzip.GzipFile(fileobj=blob, mode="rb"))
    return cast("IO[bytes]", zstd.ZstdFile(blob)) if magic == b"\x28\xb5\x2f\xfd" else blob


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except _DAMAGE as error:
        raise RegistryError("a layer is damaged, or is not a plain, gzip or zstd tar archive.") from error
