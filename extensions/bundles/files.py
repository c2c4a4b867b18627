"""A bundle as files in memory: read from a folder or an archive, packed for storage, and named by content."""

import gzip
import hashlib
import io
import stat
import tarfile
from pathlib import Path, PureWindowsPath

from extensions.bundles.archives import is_archive, unpack
from extensions.bundles.limits import MAX_ARCHIVE_BYTES, Collector, is_clutter
from extensions.errors import InputError

__all__ = ["MAX_ARCHIVE_BYTES", "Files", "digest_of", "pack", "read_archive", "read_path"]

Files = dict[str, bytes]  # by relative path, with "/" between its parts

_BUNDLE_FOLDERS = ("manifests", "metadata")
_MANIFEST_SUFFIXES = (".yaml", ".yml", ".json")
_UNNAMED = "manifest.yaml"


def read_archive(data: bytes, source: str) -> Files:
    """The files of a tar, tar.gz or zip archive, less one folder that wraps them all. A manifest is one file."""
    if _is_manifest(data, source):
        return _single_file(data, source)
    files = unpack(data, source)
    if not files:
        raise InputError(f"{source}: the archive holds no files.")
    return _unwrapped(files)


def _is_manifest(data: bytes, source: str) -> bool:
    if is_archive(data):
        return False
    # A pipe has no telling name, as in `helm template | leastwise render /dev/stdin`.
    return source.lower().endswith(_MANIFEST_SUFFIXES) or (b"apiVersion" in data and b"\0" not in data)


def _single_file(data: bytes, source: str) -> Files:
    name = PureWindowsPath(source).name  # which splits at either kind of slash
    path = Collector(source).admit(name if name.lower().endswith(_MANIFEST_SUFFIXES) else _UNNAMED, len(data))
    return {path or _UNNAMED: data}


def _unwrapped(files: Files) -> Files:
    folder = next(iter(files), "").partition("/")[0]
    if folder in _BUNDLE_FOLDERS or not all(path.startswith(f"{folder}/") for path in files):
        return files
    return {path.removeprefix(f"{folder}/"): content for path, content in files.items()}


def read_path(path: Path) -> Files:
    """The files of a folder, an archive or a single manifest on disk."""
    try:
        if path.is_dir():
            return _unwrapped(_read_folder(path))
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


def _read_folder(root: Path) -> Files:
    collector = Collector(str(root))
    folders = [root]
    while folders:
        for entry in sorted(folders.pop().iterdir()):
            if is_clutter(entry.name):
                continue
            name, status = entry.relative_to(root).as_posix(), entry.lstat()
            path = collector.admit(name, status.st_size if stat.S_ISREG(status.st_mode) else 0)
            if stat.S_ISDIR(status.st_mode):
                folders.append(entry)
            elif not stat.S_ISREG(status.st_mode):
                raise collector.not_a_file(name)
            elif path:
                collector.add(path, entry.read_bytes())
    return collector.files
