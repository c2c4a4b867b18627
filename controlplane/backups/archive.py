"""The backup file: a plain tar of a manifest and a dump, so that it can be restored without Leastwise too."""

import hashlib
import io
import json
import os
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import IO

from extensions.errors import InputError

FORMAT = 1
MANIFEST = "manifest.json"
DUMP = "database.dump"
LARGEST_MANIFEST_BYTES = 100_000


class BackupError(InputError):
    """A backup could not be made or restored. The message says why, and what to do about it."""


@dataclass(frozen=True)
class BackupContents:
    format: int
    version: str
    created_at: str
    dump_sha256: str
    key_fingerprints: list[str]
    secrets: dict[str, str | None] = field(repr=False)  # named as in a data folder's secrets.json

    def is_opened_by(self, keys: str) -> bool:
        return set(self.key_fingerprints) <= set(_fingerprints(keys))


def write(file: Path, dump_to: Callable[[Path], None], keys: str, secrets: Mapping[str, str | None]) -> BackupContents:
    """The file appears whole or not at all, and only its owner can read it."""
    if not file.parent.is_dir():
        raise BackupError(f"There is no folder {file.parent}.")
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".leastwise-backup-") as scratch:
        dump, draft = Path(scratch, DUMP), Path(scratch, "draft")
        begun = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
        dump_to(dump)
        contents = BackupContents(
            FORMAT, version("leastwise"), begun, _sha256(dump), _fingerprints(keys), dict(secrets)
        )
        draft.touch(mode=0o600)
        with draft.open("wb") as output:
            with tarfile.open(fileobj=output, mode="w") as tar, dump.open("rb") as dumped:
                _add(tar, MANIFEST, io.BytesIO(json.dumps(asdict(contents), indent=2).encode()))
                _add(tar, DUMP, dumped)
            output.flush()
            os.fsync(output.fileno())
        draft.replace(file)
    return contents


@contextmanager
def opened(file: Path) -> Iterator[tuple[BackupContents, Path]]:
    """The manifest, and a temporary copy of the dump, which is known to be whole."""
    with tempfile.TemporaryDirectory(prefix="leastwise-restore-") as scratch:
        dump = Path(scratch, DUMP)
        try:
            with tarfile.open(file, "r:") as tar, dump.open("wb") as output:
                manifest = json.loads(_member(tar, MANIFEST).read(LARGEST_MANIFEST_BYTES))
                if manifest["format"] != FORMAT:
                    raise BackupError(f"{file} was made by a newer Leastwise. Restore it with that release.")
                contents = BackupContents(**manifest)
                shutil.copyfileobj(_member(tar, DUMP), output)
        except (tarfile.TarError, KeyError, TypeError, ValueError):
            raise BackupError(f"{file} is not a whole backup of Leastwise.") from None
        if _sha256(dump) != contents.dump_sha256:
            raise BackupError(f"{file} is damaged: its dump does not match its checksum.")
        yield contents, dump


def _add(tar: tarfile.TarFile, name: str, content: IO[bytes]) -> None:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mode, entry.mtime = content.seek(0, io.SEEK_END), 0o600, int(datetime.now(UTC).timestamp())
    content.seek(0)
    tar.addfile(entry, content)


def _member(tar: tarfile.TarFile, name: str) -> IO[bytes]:
    if not (content := tar.extractfile(name)):
        raise KeyError(name)
    return content


def _sha256(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _fingerprints(keys: str) -> list[str]:
    return [hashlib.sha256(key.strip().encode()).hexdigest()[:16] for key in keys.split(",")]
