"""Where the folders that ship with Leastwise are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def shipped(folder: str) -> Path:
    """A wheel carries `templates` and `examples` inside this package; a checkout has them beside it."""
    packaged = PACKAGE / folder
    return packaged if packaged.is_dir() else PACKAGE.parent / folder
