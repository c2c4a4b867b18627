"""Where declarations, and the files that they name, are read from."""

import os
from collections.abc import Iterator
from pathlib import Path

from extensions.archives import MIB, is_clutter
from extensions.bundles.files import Files, read_path
from extensions.errors import InputError

SUFFIXES = (".yaml", ".yml", ".json")
MAX_FILE_BYTES = 90 * MIB  # as base64, it still fits a request


class Disk:
    """That of whoever runs the command. The server never reads its own: it overrides all of this with a commit."""

    def files_at(self, path: Path) -> Iterator[Path]:
        """The file itself, or those of a folder that may hold declarations."""
        if not self.is_folder(path):
            yield path
            return
        for folder, folders, names in os.walk(path, onerror=_refuse):
            folders[:] = sorted(filter(is_visible, folders))
            yield from (Path(folder, name) for name in sorted(names) if is_visible(name) and has_suffix(name))

    def is_folder(self, path: Path) -> bool:
        return os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises where reading would say why)

    def at_home(self, name: str) -> Path:
        return Path(name).expanduser()

    def real(self, path: Path) -> Path:
        return Path(os.path.realpath(path))

    def read(self, path: Path) -> bytes:
        return read_file(path)

    def read_folder(self, path: Path) -> Files:
        return read_path(path)


LOCAL = Disk()


def is_visible(name: str) -> bool:
    return not name.startswith(".") and not is_clutter(name)


def has_suffix(name: str) -> bool:
    return name.lower().endswith(SUFFIXES)


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than {MAX_FILE_BYTES // MIB} MiB.")
    return data


def _refuse(error: OSError) -> None:
    raise InputError(f"{error.filename}: {error.strerror}.")
