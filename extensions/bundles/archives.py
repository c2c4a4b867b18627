"""Unpacks tar, tar.gz and zip archives in memory. Nothing is written to disk."""

import gzip
import io
import stat
import struct
import tarfile
import zipfile
import zlib

from extensions.bundles.limits import MAX_ARCHIVE_BYTES, MAX_FILES, MIB, Collector
from extensions.errors import InputError

_GZIP_MAGIC = b"\x1f\x8b"
_TAR_MAGIC = (b"ustar\0", b"ustar  \0")
_TAR_MAGIC_OFFSET = 257
_ZIP_END = b"PK\x05\x06"
_ZIP_MAGIC = (b"PK\x03\x04", _ZIP_END)
_ZIP_DIRECTORY_ENTRY = b"PK\x01\x02"
_ZIP_ENCRYPTED = 0x1
_ZIP64_COUNT = 0xFFFF  # the number is kept in another record
# The standard library reports a damaged archive in all of these ways.
_DAMAGE = (
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    IndexError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)


def is_archive(data: bytes) -> bool:
    return data.startswith((_GZIP_MAGIC, *_ZIP_MAGIC)) or data.startswith(_TAR_MAGIC, _TAR_MAGIC_OFFSET)


def unpack(data: bytes, source: str) -> dict[str, bytes]:
    """The archive's files by path. The format is told from the content, not from the name."""
    if len(data) > MAX_ARCHIVE_BYTES:
        raise InputError(f"{source}: the archive is larger than {MAX_ARCHIVE_BYTES // MIB} MiB.")
    collector = Collector(source)
    try:
        if data.startswith(_ZIP_MAGIC):
            _read_zip(data, collector)
        else:
            _read_tar(_gunzip(data, collector) if data.startswith(_GZIP_MAGIC) else data, collector)
    except _DAMAGE as error:
        raise InputError(f"{source}: not a tar, tar.gz or zip archive, or one that is damaged or cut short.") from error
    return collector.files


def _gunzip(data: bytes, collector: Collector) -> bytes:
    # Measured first and kept second, so that a compression bomb never takes more than one chunk of memory.
    with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
        while stream.read(MIB):
            if stream.tell() > MAX_ARCHIVE_BYTES:
                raise collector.too_large()
        stream.seek(0)
        return stream.read()


def _read_tar(data: bytes, collector: Collector) -> None:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:", encoding="utf-8") as archive:
        for member in archive:
            path = collector.admit(member.name, member.size)
            if path is None or member.isdir():
                continue
            if not member.isfile() or (content := archive.extractfile(member)) is None:
                raise collector.not_a_file(member.name)
            collector.add(path, content.read())
        # tarfile takes a damaged header for the end, which would lose every later file in silence.
        if not data.startswith(bytes(tarfile.BLOCKSIZE), archive.offset):
            raise tarfile.ReadError("no end-of-archive marker")


def _read_zip(data: bytes, collector: Collector) -> None:
    if data.count(_ZIP_DIRECTORY_ENTRY) > MAX_FILES:  # zipfile would load the whole directory before we could count
        raise collector.too_many()
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile lets a damaged entry swallow the later ones, so their number is checked against the end record.
        (listed,) = struct.unpack_from("<10xH", data, data.rindex(_ZIP_END))
        if listed not in (len(archive.infolist()), _ZIP64_COUNT):
            raise zipfile.BadZipFile("entries are missing")
        for entry in archive.infolist():
            path = collector.admit(entry.orig_filename, entry.file_size)
            _check_zip_entry(entry, collector)
            with archive.open(entry) as content:  # even one that is skipped, since opening verifies its name
                if path and not entry.filename.endswith(("/", "\\")):
                    collector.add(path, content.read(entry.file_size + 1))  # reaching the end checks the CRC


def _check_zip_entry(entry: zipfile.ZipInfo, collector: Collector) -> None:
    if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
        raise collector.not_a_file(entry.filename)
    if entry.flag_bits & _ZIP_ENCRYPTED:
        raise collector.refusal(entry.filename, "is encrypted")
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile cannot bound the others
        raise collector.refusal(entry.filename, "is compressed with a method other than deflate")
