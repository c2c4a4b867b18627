"""Linux namespaces. `os` has these calls only from Python 3.12 on."""

import contextlib
import ctypes
import os
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

CLONE_NEWNET = 0x40000000
# The node's root is this user of the host. No distribution hands out ids from here on.
FIRST_ID = 0x70000000
IDS = 65536
AS_NODE: dict[str, Any] = {"user": FIRST_ID, "group": FIRST_ID, "extra_groups": []}
# The shell waits until its ids are mapped. Only a program started after that is root inside.
ENTER = 'echo; read _ && exec unshare --mount --pid --uts --ipc --fork --kill-child --mount-proc "$@"'

_libc = ctypes.CDLL(None, use_errno=True)


def spawn(
    command: Sequence[str | Path], folder: Path, env: Mapping[str, str], **streams: Any
) -> subprocess.Popen[bytes]:
    """Run a command as root of new namespaces. When it ends, so does all that it started, and its mounts go."""
    process = subprocess.Popen(
        ["unshare", "--user", "--net", "sh", "-c", ENTER, "sh", *command],  # noqa: S607
        cwd=folder,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        **AS_NODE,
        **streams,
    )
    assert process.stdin is not None  # noqa: S101
    assert process.stdout is not None  # noqa: S101
    if process.stdout.readline():
        for ids in ("uid_map", "gid_map"):
            Path(f"/proc/{process.pid}/{ids}").write_text(f"0 {FIRST_ID} {IDS}")
        process.stdin.write(b"\n")
    return process


@contextlib.contextmanager
def network_of(pid: int) -> Iterator[None]:
    """Sockets that this thread makes meanwhile belong to that process's network, for as long as they live."""
    with Path("/proc/thread-self/ns/net").open("rb") as home, Path(f"/proc/{pid}/ns/net").open("rb") as away:
        _call("setns", away.fileno(), CLONE_NEWNET)
        try:
            yield
        finally:
            _call("setns", home.fileno(), CLONE_NEWNET)


def leave_network() -> None:
    """Give this thread, and what it starts from now on, an empty network."""
    _call("unshare", CLONE_NEWNET)


def _call(function: str, *arguments: int) -> None:
    if getattr(_libc, function)(*arguments):
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
