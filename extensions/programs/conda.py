"""Installs programs from conda-forge, once, into a cache that every data folder shares. Standard library only."""

import fcntl
import hashlib
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from extensions.errors import InputError


class StartError(InputError):
    """Something could not be started. The message says why, and what to do about it."""


def cache_dir() -> Path:
    if os.geteuid() == 0:
        return Path("/var/cache/leastwise")  # Postgres runs as another user, to whom root's home is closed
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "leastwise"


@dataclass(frozen=True)
class Programs:
    title: str
    specs: tuple[str, ...]
    alternative: str

    @property
    def prefix(self) -> Path:
        return cache_dir() / hashlib.sha256(" ".join(self.specs).encode()).hexdigest()[:12]

    def path(self, program: str) -> Path:
        """Where a program is, after installing it if need be."""
        marker = self.prefix / ".complete"
        if not marker.exists():
            self._install(marker)
        return self.prefix / "bin" / program

    def _install(self, marker: Path) -> None:
        for folder in (cache_dir(), self.prefix):
            folder.mkdir(parents=True, exist_ok=True)
            folder.chmod(0o755)  # whatever the umask: Postgres may run as another user
        with self.prefix.with_suffix(".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if marker.exists():  # another process installed them while this one waited
                return
            sys.stderr.write(f"Downloading {self.title} from conda-forge into {cache_dir()} (once)\n")
            # A process of its own can be interrupted, and brings no event loop or threads into this one.
            command = [sys.executable, "-P", "-m", "extensions.programs", str(self.prefix), *self.specs]
            if subprocess.run(command, umask=0o022, pass_fds=[lock.fileno()], check=False).returncode:
                raise StartError(f"Could not install {self.title} from conda-forge. {self.alternative}")
            marker.touch()
