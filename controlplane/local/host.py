"""What an installation takes from its machine: folders, and ports on loopback. Standard library only, for manage.py."""

import fcntl
import os
import secrets
import shutil
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path

from extensions.programs.conda import StartError as StartError
from extensions.programs.conda import cache_dir as cache_dir

ENV_FILE = "settings.env"

LOOPBACK = "127.0.0.1"
# Below the range that the kernel gives to outgoing connections, so none takes a port before its server starts.
SERVER_PORTS = range(15_000, 32_000)


def is_root() -> bool:
    return os.geteuid() == 0


def default_data_dir() -> Path:
    if is_root():
        return Path("/var/lib/leastwise")
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "leastwise"


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, and that nobody sees half written."""
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", dir=path.parent, prefix=".", delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)


def cached(name: str, fill: Callable[[Path], None]) -> Path:
    """A folder of the cache, which `fill` makes once. Nobody sees it half made."""
    folder, draft = cache_dir() / name, cache_dir() / f"{name}.new"
    cache_dir().mkdir(parents=True, exist_ok=True)
    cache_dir().chmod(0o755)  # whatever the umask: a real node runs as another user
    with (cache_dir() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            shutil.rmtree(draft, ignore_errors=True)
            fill(draft)
            draft.rename(folder)
    return folder


def require_free(port: int, advice: str = "") -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0]
        raise StartError(f"Cannot listen on port {port}: {cause}. {advice}".strip()) from error


def free_port() -> int:
    for _ in range(100):
        port = secrets.choice(SERVER_PORTS)
        try:
            require_free(port)
        except StartError:
            continue
        return port
    raise StartError(f"Found no free port on {LOOPBACK}.")
