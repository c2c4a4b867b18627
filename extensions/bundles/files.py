"""A bundle as files in memory: read from a folder or an archive, packed for storage, and named by content."""

import gzip
import hashlib
import io
import os
import re
import stat
import struct
import tarfile
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from extensions.archives import (
    DAMAGE,
    MIB,
    ZIP_END,
    ZIP_MAGIC,
    Member,
    gunzipped,
    is_archive,
    is_clutter,
    tar_members,
    zip_members,
)
from extensions.errors import InputError

Files = dict[str, bytes]  # by relative path, with "/" between its parts

# The largest public bundle unpacks to 7 MB.
MAX_ARCHIVE_BYTES = 64 * MIB
MAX_UNPACKED_BYTES = 48 * MIB  # leaves room for tar's headers, so whatever unpacks can be packed again
MAX_FILES = 5000

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")

_BUNDLE_FOLDERS = ("manifests", "metadata")
MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_CHART_NAME = "Chart.yaml"
_UNNAMED = "manifest.yaml"
_ZIP_DIRECTORY_ENTRY = b"PK\x01\x02"
_ZIP64_COUNT = 0xFFFF  # the number is kept in another record


class Collector:
    """Gathers one bundle's files. Each entry is admitted before it is read, so a refusal costs little."""

    def __init__(self, source: str) -> None:
        self.files: dict[str, bytes] = {}
        self._source = source
        self._entries = 0
        self._bytes = 0

    def admit(self, name: str, size: int) -> str | None:
        """Counts an entry and gives its normal path, or None for one that is no part of the bundle."""
        self._entries += 1
        self._bytes += max(size, 0)
        if self._entries > MAX_FILES:
            raise self.too_many()
        if self._bytes > MAX_UNPACKED_BYTES:
            raise self.too_large()
        path = name.replace("\\", "/")  # some Windows tools write zip entries this way
        parts = [part for part in path.split("/") if part not in ("", ".")]
        if _ABSOLUTE.match(path) or ".." in parts:
            raise self.refusal(name, "points outside the bundle")
        if not name.isprintable():
            raise self.refusal(name, "has a name that is not printable UTF-8")
        if not parts or any(map(is_clutter, parts)):
            return None
        return "/".join(parts)

    @property
    def is_full(self) -> bool:
        return self._entries > MAX_FILES or self._bytes > MAX_UNPACKED_BYTES

    def add(self, path: str, content: bytes) -> None:
        if path in self.files:
            raise self.refusal(path, "appears twice")
        self.files[path] = content

    def refusal(self, name: str, cause: str) -> InputError:
        return InputError(f"{self._source}: {name[:200]!r} {cause}.")

    def not_a_file(self, name: str) -> InputError:
        return self.refusal(name, "is a link or a special file; a bundle holds only ordinary files and folders")

    def too_many(self) -> InputError:
        return InputError(f"{self._source}: holds more than {MAX_FILES:,} files and folders.")

    def too_large(self) -> InputError:
        return InputError(f"{self._source}: unpacks to more than {MAX_UNPACKED_BYTES // MIB} MiB.")


def read_archive(data: bytes, source: str) -> Files:
    """The files of a tar, tar.gz or zip archive, less one folder that wraps them all. A manifest is one file."""
    if _is_manifest(data, source):
        return _single_file(data, source)
    files = unpack(data, source)
    if not files:
        raise InputError(f"{source}: the archive holds no files.")
    return unwrapped(files)


def _is_manifest(data: bytes, source: str) -> bool:
    if is_archive(data):
        return False
    # A pipe has no telling name, as in `helm template | leastwise render /dev/stdin`.
    return source.lower().endswith(MANIFEST_SUFFIXES) or (b"apiVersion" in data and b"\0" not in data)


def _single_file(data: bytes, source: str) -> Files:
    name = PureWindowsPath(source).name  # which splits at either kind of slash
    path = Collector(source).admit(name if name.lower().endswith(MANIFEST_SUFFIXES) else _UNNAMED, len(data))
    return {path or _UNNAMED: data}


def unwrapped(files: Files) -> Files:
    folder = next(iter(files), "").partition("/")[0]
    if folder in _BUNDLE_FOLDERS or not all(path.startswith(f"{folder}/") for path in files):
        return files
    return {path.removeprefix(f"{folder}/"): content for path, content in files.items()}


def read_path(path: Path) -> Files:
    """The files of a folder, an archive or a single manifest on disk. A kustomization brings its bases along."""
    try:
        if path.is_dir():
            return _with_bases(path) or unwrapped(_read_folder(path))
        with path.open("rb") as archive:
            return read_archive(archive.read(MAX_ARCHIVE_BYTES + 1), str(path))
    except OSError as error:
        raise InputError(f"{error.filename or path}: {error.strerror}.") from error


def pack(files: Files) -> bytes:
    """A tar.gz with no times or owners in it, so the same files give the same bytes."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w", encoding="utf-8") as archive:
        for path, content in sorted(files.items()):
            member = tarfile.TarInfo(f"bundle/{path}")  # the wrapping folder that `read_archive` strips
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return gzip.compress(buffer.getvalue(), compresslevel=6, mtime=0)


def digest_of(files: Files) -> str:
    """Names the paths and their contents, however they were packaged."""
    digest = hashlib.sha256()
    for path, content in sorted(files.items()):
        digest.update(hashlib.sha256(path.encode()).digest())
        digest.update(hashlib.sha256(content).digest())
    return f"sha256:{digest.hexdigest()}"


def holds_kustomization(folder: Path) -> bool:
    return any((folder / name).is_file() for name in KUSTOMIZATION_NAMES)


def check_link(path: Path, folder: Path) -> None:
    """A link in somebody else's files could send a private file to the server, such as .git/config."""
    target, inside = Path(os.path.realpath(path)), folder.resolve()
    if not target.is_relative_to(inside) or any(map(is_clutter, target.relative_to(inside).parts)):
        raise InputError(f"{str(path)!r} is a link that leaves {folder}. Put the file itself in its place.")


def _with_bases(folder: Path) -> Files | None:
    is_another_format = (folder / _CHART_NAME).exists() or (folder / "metadata/annotations.yaml").exists()
    if is_another_format or not holds_kustomization(folder):
        return None
    from extensions.bundles.kustomize.disk import with_bases  # which builds on this module

    return with_bases(folder)


def _read_folder(root: Path) -> Files:
    collector = Collector(str(root))
    folders = [(root, False)]
    while folders:
        folder, follows_links = folders.pop()
        follows_links = follows_links or (folder / _CHART_NAME).is_file() or holds_kustomization(folder)
        for entry in sorted(folder.iterdir()):
            if is_clutter(entry.name):
                continue
            name, status = entry.relative_to(root).as_posix(), entry.lstat()
            if follows_links and stat.S_ISLNK(status.st_mode):
                check_link(entry, root)
                status = entry.stat()
                if any(map(entry.samefile, entry.parents)):
                    raise collector.refusal(name, "is a link to a folder that holds it")
            path = collector.admit(name, status.st_size if stat.S_ISREG(status.st_mode) else 0)
            if stat.S_ISDIR(status.st_mode):
                folders.append((entry, follows_links))
            elif not stat.S_ISREG(status.st_mode):
                raise collector.not_a_file(name)
            elif path:
                collector.add(path, entry.read_bytes())
    return collector.files


def unpack(data: bytes, source: str) -> Files:
    """The archive's files by path. The format is told from the content, not from the name."""
    if len(data) > MAX_ARCHIVE_BYTES:
        raise InputError(f"{source}: the archive is larger than {MAX_ARCHIVE_BYTES // MIB} MiB.")
    collector, is_zip = Collector(source), data.startswith(ZIP_MAGIC)
    try:
        for member in (_zip_members if is_zip else _tar_members)(data, collector):
            path = collector.admit(member.name, member.size)
            if path or is_zip:  # a zip's names are verified only by opening, and a damaged one may look like clutter
                _collect(member, path, collector)
    except (*DAMAGE, OSError) as error:
        raise InputError(f"{source}: not a tar, tar.gz or zip archive, or one that is damaged or cut short.") from error
    return collector.files


def _tar_members(data: bytes, collector: Collector) -> Iterable[Member]:
    stream = gunzipped(io.BytesIO(data))
    # Measured first and kept second, so that a compression bomb never takes more than one chunk of memory.
    while stream.read(MIB):
        if stream.tell() > MAX_ARCHIVE_BYTES:
            raise collector.too_large()
    stream.seek(0)
    return tar_members(io.BytesIO(stream.read()), MAX_ARCHIVE_BYTES)


def _zip_members(data: bytes, collector: Collector) -> Iterable[Member]:
    if data.count(_ZIP_DIRECTORY_ENTRY) > MAX_FILES:  # zipfile would load the whole directory before we could count
        raise collector.too_many()
    members = zip_members(io.BytesIO(data))
    # zipfile lets a damaged entry swallow the later ones, so their number is checked against the end record.
    (listed,) = struct.unpack_from("<10xH", data, data.rindex(ZIP_END))
    if listed not in (len(members), _ZIP64_COUNT):
        raise ValueError("entries are missing")
    return members


def _collect(member: Member, path: str | None, collector: Collector) -> None:
    if not member.is_ordinary:
        raise collector.not_a_file(member.name)
    if member.is_encrypted:
        raise collector.refusal(member.name, "is encrypted")
    if not member.is_bounded:
        raise collector.refusal(member.name, "is compressed with a method other than deflate")
    with member.open() as content:
        if path and not member.is_folder:
            collector.add(path, content.read(member.size + 1))  # reaching the end checks the CRC
