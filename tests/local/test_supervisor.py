import fcntl
import os
import signal
import subprocess
import sys

import pytest

from controlplane.local.host import StartError
from controlplane.local.supervisor import Service, Supervisor
from tests.support import until

# The child and a grandchild share a lock, which is therefore free only when both are gone.
FAMILY = """
import fcntl, os, signal, time
lock = open("alive", "w")
fcntl.flock(lock, fcntl.LOCK_EX)
if os.fork():
    open("started", "w").close()
time.sleep(60)
"""
PARENT = f"""
import pathlib, sys, time
from controlplane.local.supervisor import Service, Supervisor
with Supervisor(pathlib.Path("logs")) as supervisor:
    supervisor.start(Service("family", [sys.executable, "-c", {FAMILY!r}], pathlib.Path()))
    time.sleep(60)
"""


def script(folder, code, **options):
    return Service("script", [sys.executable, "-c", code], folder, **options)


def family_is_gone(folder):
    with (folder / "alive").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
    return True


def test_a_child_that_ends_while_starting_is_reported_with_its_log(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(script(tmp_path, "raise SystemExit('no such table')", is_ready=lambda: False))

        with pytest.raises(StartError, match=r"script ended with status 1.*script.log:\nno such table"):
            supervisor.wait_until_ready("script")


def test_a_failing_child_is_restarted_after_ever_longer_pauses(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(script(tmp_path, "raise SystemExit(3)"))

        notices = [until(lambda: next(supervisor.revive(), None), "a failure") for _ in range(2)]

    assert "status 3; restarting it in 1 s" in notices[0]
    assert "status 3; restarting it in 2 s" in notices[1]


def test_stopping_ends_grandchildren_too(tmp_path):
    with Supervisor(tmp_path) as supervisor:
        supervisor.start(script(tmp_path, FAMILY))
        until((tmp_path / "started").exists, "the child to fork")
        assert not family_is_gone(tmp_path)

    until(lambda: family_is_gone(tmp_path), "the grandchild to end", seconds=5)


def test_children_do_not_outlive_a_killed_supervisor(tmp_path):
    with subprocess.Popen([sys.executable, "-c", PARENT], cwd=tmp_path) as parent:
        until((tmp_path / "started").exists, "the child to fork")
        os.kill(parent.pid, signal.SIGKILL)

    until(lambda: family_is_gone(tmp_path), "the children to end")
