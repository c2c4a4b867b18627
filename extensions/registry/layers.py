"""The files that an image's layers add up to, once whiteouts have removed theirs. Memory stays flat."""

import sys
import tarfile
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO, cast

from extensions.archives import DAMAGE, MIB, Opener, gunzipped, has_magic, walk_tar
from extensions.registry.errors import RegistryError, quoted
from extensions.registry.manifests import Image
from extensions.registry.repository import Repository
from extensions.registry.transport import CHUNK_BYTES, Deadline

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


Entry = tuple[tarfile.TarInfo, Iterator[bytes]]  # read the content before asking for the next entry

Parts = tuple[str, ...]
File = tuple[Parts, int, Iterator[bytes]]  # path, size and content

MAX_ENTRIES = 200_000
MAX_PATH_LENGTH = 1024
MAX_DEPTH = 32
_WHITEOUT = ".wh."
_OPAQUE = ".wh..wh..opq"

_MAX_READ_BYTES = 4 * CHUNK_BYTES
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@dataclass
class _Cover:
    """What upper layers hide of those below."""

    removed: set[Parts] = field(default_factory=set)  # with all that is under them
    emptied: set[Parts] = field(default_factory=set)
    folders: set[Parts] = field(default_factory=set)  # which replace a file of the same name

    def hides(self, path: Parts) -> bool:
        parents = [path[:length] for length in range(len(path))]
        return path in self.removed or any(parent in self.removed or parent in self.emptied for parent in parents)

    def extend(self, other: "_Cover") -> None:
        self.removed |= other.removed
        self.emptied |= other.emptied
        self.folders |= other.folders

    def __len__(self) -> int:
        return len(self.removed) + len(self.emptied) + len(self.folders)


def split_path(name: str) -> Parts:
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if ".." in parts:
        raise RegistryError(f"{quoted(name)} points outside the image.")
    return parts


def files_under(repository: Repository, image: Image, roots: Collection[Parts], max_download: int) -> Iterator[File]:
    """The files under `roots`. If a path comes twice, the later wins.

    The top layer is read first, so that nothing is unpacked only to be removed.
    """
    if sum(layer.size for layer in image.layers) > max_download:
        raise RegistryError(f"its layers are larger than {max_download // MIB:,} MiB.")
    above = _Cover()
    for layer in reversed(image.layers):
        with tempfile.TemporaryFile() as blob:
            blob.writelines(repository.blob(layer))
            yield from _visible(entries(blob, repository.deadline), roots, above)


def _visible(layer: Iterator[Entry], roots: Collection[Parts], above: _Cover) -> Iterator[File]:
    own = _Cover()  # a layer's whiteouts do not touch its own files
    for member, content in layer:
        path, marker = _target(split_path(member.name))
        if not any(path[: len(root)] == root[: len(path)] for root in roots) or above.hides(path):
            continue
        _check_entry(member, path, len(above) + len(own))
        own.folders.update(path[:length] for length in range(len(path)))
        if marker == _OPAQUE:
            own.emptied.add(path)
        elif member.isdir() and not marker:
            own.folders.add(path)
        else:
            own.removed.add(path)
            if marker or path in above.folders or path in above.emptied:
                continue
            if not member.isfile() or member.issparse():
                raise RegistryError(f"{quoted(member.name)} is a link or a special file, not an ordinary one.")
            if any(len(path) > len(root) and path[: len(root)] == root for root in roots):
                yield path, member.size, content
    above.extend(own)


def _target(path: Parts) -> tuple[Parts, str]:
    """The path that an entry is about, and its kind of whiteout if it is one."""
    if not path or not path[-1].startswith(_WHITEOUT):
        return path, ""
    if path[-1] == _OPAQUE:
        return path[:-1], _OPAQUE
    return (*path[:-1], path[-1].removeprefix(_WHITEOUT)), _WHITEOUT


def _check_entry(member: tarfile.TarInfo, path: Parts, earlier: int) -> None:
    if earlier > MAX_ENTRIES:
        raise RegistryError(f"it holds more than {MAX_ENTRIES:,} files and folders.")
    if len(member.name) > MAX_PATH_LENGTH or len(path) > MAX_DEPTH or not member.name.isprintable():
        raise RegistryError(f"{quoted(member.name)} has a name that is too long, too deep or not printable UTF-8.")


def entries(blob: IO[bytes], deadline: Deadline) -> Iterator[Entry]:
    """The compression is told from the content, since tools mislabel their layers."""
    stream = cast("IO[bytes]", zstd.ZstdFile(blob)) if has_magic(blob, _ZSTD_MAGIC) else gunzipped(blob)
    with _readable(), stream:
        for header, opener in walk_tar(stream, _MAX_READ_BYTES, needs_end=False, on_read=deadline.check):
            yield header, _content(opener)


def _content(opener: Opener) -> Iterator[bytes]:
    with _readable(), opener() as content:
        while chunk := content.read(CHUNK_BYTES):
            yield chunk


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (*DAMAGE, zstd.ZstdError) as error:
        raise RegistryError("a layer is damaged, or is not a plain, gzip or zstd tar archive.") from error
