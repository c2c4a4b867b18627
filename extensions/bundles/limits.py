"""What a bundle's files may be. The largest public bundle unpacks to 7 MB."""

import re

from extensions.errors import InputError

MIB = 1024 * 1024
MAX_ARCHIVE_BYTES = 64 * MIB
MAX_UNPACKED_BYTES = 48 * MIB  # leaves room for tar's headers, so whatever unpacks can be packed again
MAX_FILES = 5000

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_CLUTTER = frozenset({".git", ".DS_Store", "__MACOSX", "Thumbs.db", "desktop.ini"})


def is_clutter(name: str) -> bool:
    """Whether a file or folder is one that version control or a file manager leaves behind."""
    return name in _CLUTTER or name.startswith("._")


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
