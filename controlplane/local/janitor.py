"""Stops a supervisor's children if the supervisor dies without doing so, as under SIGKILL.

It reads lines of `PID SIGNAL` from a pipe whose other end only the supervisor holds; signal 0 withdraws a child.
The pipe closes however the supervisor ends.
"""

import contextlib
import os
import signal
import sys
import time

GRACE_SECONDS = 5


def signal_group(leader: int, number: int) -> bool:
    """Signal a child and whatever it started. False if they are all gone."""
    try:
        os.killpg(leader, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def main() -> None:
    stop_signals = {int(pid): int(number) for pid, number in map(str.split, sys.stdin)}
    children = {pid: number for pid, number in stop_signals.items() if number}
    for pid, number in children.items():
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)
    deadline = time.monotonic() + GRACE_SECONDS
    while children and time.monotonic() < deadline:
        time.sleep(0.05)
        children = {pid: number for pid, number in children.items() if signal_group(pid, 0)}
    for pid in children:
        signal_group(pid, signal.SIGKILL)


if __name__ == "__main__":
    main()
