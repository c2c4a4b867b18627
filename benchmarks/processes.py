"""Timing whole processes."""

import os
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path


def timed(command: Sequence[str | Path], scratch: Path) -> tuple[float, bytes]:
    """Its seconds and its output. Python may keep bytecode, as it has for any installed package."""
    env = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
    began = time.monotonic()
    ended = subprocess.run(command, env=env, capture_output=True, timeout=600, check=False)
    if ended.returncode:
        raise RuntimeError(f"{command} failed: {ended.stderr.decode(errors='replace')}")
    return time.monotonic() - began, ended.stdout
