"""Installs the servers from conda-forge, once, into a cache that every data folder shares."""

import asyncio
import fcntl
import hashlib
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from controlplane.local.host import StartError, cache_dir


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
            command = [sys.executable, "-P", "-m", __name__, str(self.prefix), *self.specs]
            if subprocess.run(command, umask=0o022, pass_fds=[lock.fileno()], check=False).returncode:
                raise StartError(f"Could not install {self.title} from conda-forge. {self.alternative}")
            marker.touch()


# A data folder belongs to one major version of PostgreSQL, and to one minor version of etcd.
POSTGRES = Programs("PostgreSQL", ("postgresql 18.*",), "To use a server of your own, set DATABASE_URL.")
REDIS = Programs("Redis", ("redis-server 8.*",), "To use a server of your own, set REDIS_URL.")
KUBERNETES = Programs(
    "Kubernetes and etcd",
    ("kubernetes-server 1.34.*", "kubernetes-client 1.34.*", "etcd 3.4.*"),
    "The sandbox needs Linux on x86-64. Elsewhere, run `leastwise up` without --sandbox and register a cluster.",
)
CRANE = Programs("crane", ("crane 0.*",), "The tests use it to serve and push images.")
HELM = Programs("Helm", ("kubernetes-helm 4.*",), "Only the tests of adoption need it.")


async def _download(prefix: Path, specs: list[str]) -> None:
    from rattler import Gateway, VirtualPackage, install, solve  # only the installing process needs it

    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        gateway = Gateway(cache_dir=Path(scratch, "index"))
        records = await solve(["conda-forge"], specs, gateway=gateway, virtual_packages=VirtualPackage.detect())
        await install(records, prefix, cache_dir=Path(scratch, "packages"), show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    try:
        asyncio.run(_download(Path(sys.argv[1]), sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:  # noqa: BLE001 (rattler's errors share no base class)
        sys.exit(str(error))
