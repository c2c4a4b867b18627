"""Gives pytest-playwright a Chromium: the one on PATH, or else Debian's, or else Playwright's own."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from controlplane.local import debian
from controlplane.local.host import cache_dir

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
PACKAGES = ("chromium", "chromium-common", "fontconfig-config", "fonts-dejavu-core")
FONTS = """<fontconfig>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir>{root}/font-cache</cachedir>
  <include ignore_missing="yes">{root}/usr/share/fontconfig/conf.avail/49-sansserif.conf</include>
  <include ignore_missing="yes">{root}/usr/share/fontconfig/conf.avail/60-latin.conf</include>
</fontconfig>
"""


def from_path():
    if installed := next(filter(None, map(shutil.which, NAMES)), None):
        return {"executable_path": installed}
    return None


def from_debian():
    if not debian.is_debian():
        return None
    root = cache_dir() / "chromium"
    root.parent.mkdir(parents=True, exist_ok=True)
    with root.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # one process of a run unpacks, and the others wait for it
        if not is_usable(root):
            print(f"Downloading Chromium from Debian into {root} (once)", file=sys.stderr)  # noqa: T201
            shutil.rmtree(root, ignore_errors=True)
            try:
                debian.unpack(PACKAGES, root)
            except (OSError, subprocess.CalledProcessError):
                return None
            (root / "fonts.conf").write_text(FONTS.format(root=root))
        return unpacked_in(root) if is_usable(root) else None


def unpacked_in(root):
    # libpulse looks for its other half by an absolute path.
    libraries = [*root.glob("lib/*-linux-*"), *root.glob("usr/lib/*-linux-*"), *root.glob("usr/lib/*/pulseaudio")]
    folders = os.pathsep.join(map(str, [root / "usr/lib/chromium", *libraries]))
    return {
        "executable_path": root / "usr/lib/chromium/chromium",
        "env": os.environ | {"LD_LIBRARY_PATH": folders, "FONTCONFIG_FILE": str(root / "fonts.conf")},
    }


def is_usable(root):
    """fonts.conf is written last. Chromium must start too, since the system may have lost a library since then."""
    if not (root / "fonts.conf").exists():
        return False
    launch = unpacked_in(root)
    command = [launch["executable_path"], "--version"]
    return subprocess.call(command, env=launch["env"], stdout=subprocess.DEVNULL) == 0


def from_playwright(playwright):
    own = Path(playwright.chromium.executable_path)
    if not own.exists():
        subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"], check=False)
    return {"executable_path": own} if own.exists() else None


@pytest.fixture(scope="session")
def browser_type_launch_args(servers, browser_type_launch_args, playwright):
    chromium = from_path() or from_debian() or from_playwright(playwright)
    if not chromium:
        pytest.fail(
            "Browser tests need Chromium. None is on PATH, and none could be downloaded: the output below says why. "
            "Install it and run the tests again.",
            pytrace=False,
        )
    return browser_type_launch_args | chromium
