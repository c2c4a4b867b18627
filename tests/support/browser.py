"""Gives pytest-playwright a Chromium: the system's, or else Playwright's own."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def find_chromium(playwright):
    if installed := next(filter(None, map(shutil.which, NAMES)), None):
        return installed
    own = Path(playwright.chromium.executable_path)
    if not own.exists():
        subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"], check=False)
    if not own.exists():
        pytest.fail(
            "Browser tests need Chromium. None is on PATH, and Playwright could not download its own. "
            "Install it (on Debian: apt install chromium) and run the tests again.",
            pytrace=False,
        )
    return own


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args, playwright):
    return {**browser_type_launch_args, "executable_path": find_chromium(playwright)}
