"""Unpacks Debian's packages into a folder. It needs no root, and changes nothing on the system."""

import hashlib
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from controlplane.local.host import StartError, cache_dir, cached

# Read after the system's own settings, whose sources, keys and proxies are kept. Its hooks act on the system.
APT_SETTINGS = """
Dir::State::lists "{scratch}/lists";
Dir::Cache "{scratch}";
Dir::Cache::archives "{scratch}/archives";
Debug::NoLocking "true";
Acquire::Retries "3";
#clear APT::Update;
"""


@dataclass(frozen=True)
class Packages:
    """Programs that conda-forge lacks, kept in the same cache."""

    title: str
    names: tuple[str, ...]

    def root(self) -> Path:
        """The folder that stands for /, after unpacking them there if need be."""
        release = platform.freedesktop_os_release().get("VERSION_ID", "")  # they use this system's libraries
        digest = hashlib.sha256(" ".join((release, *self.names)).encode()).hexdigest()
        return cached(f"debian-{digest[:12]}", self._download)

    def environment(self) -> dict[str, str]:
        """The variables under which they find each other."""
        root = self.root()
        programs = [top / folder for top in (root, Path("/")) for folder in ("usr/sbin", "usr/bin", "sbin", "bin")]
        libraries = [*root.glob("lib/*-linux-*"), *root.glob("usr/lib/*-linux-*")]
        return {"PATH": os.pathsep.join(map(str, programs)), "LD_LIBRARY_PATH": os.pathsep.join(map(str, libraries))}

    def _download(self, root: Path) -> None:
        sys.stderr.write(f"Downloading {self.title} from Debian into {cache_dir()} (once)\n")
        try:
            unpack(self.names, root)
        except subprocess.CalledProcessError as error:
            raise StartError(f"Could not download {self.title} from Debian. The output above says why.") from error


def is_debian() -> bool:
    try:
        return platform.freedesktop_os_release()["ID"] == "debian"
    except OSError:
        return False


def unpack(packages: Iterable[str], root: Path) -> None:
    """Put the packages under `root`, with those of their dependencies that the system lacks."""
    with tempfile.TemporaryDirectory(prefix="leastwise-apt-") as name:
        scratch = Path(name)
        scratch.chmod(0o755)  # under root, apt downloads as a user of its own
        for folder in ("lists", "archives"):
            (scratch / folder / "partial").mkdir(parents=True)
        (scratch / "apt.conf").write_text(APT_SETTINGS.format(scratch=scratch))
        apt = ["apt-get", "-qq", f"--config-file={scratch / 'apt.conf'}"]
        subprocess.run([*apt, "update"], check=False)  # the source that fails may be one that is not needed
        download = ["install", "--download-only", "--reinstall", "--no-install-recommends"]
        subprocess.run([*apt, *download, *packages], check=True)
        for package in (scratch / "archives").glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, root], check=True)  # noqa: S607
