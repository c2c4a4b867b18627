"""Where things are kept by default, and how private files are written. Standard library only, for manage.py."""

import os
import tempfile
from pathlib import Path

ENV_FILE = "settings.env"


def is_root() -> bool:
    return os.geteuid() == 0


def default_data_dir() -> Path:
    if is_root():
        return Path("/var/lib/leastwise")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "leastwise"


def cache_dir() -> Path:
    if is_root():
        return Path("/var/cache/leastwise")  # Postgres runs as another user, to whom root's home is closed
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "leastwise"


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, and that nobody sees half written."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, prefix=".", delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
