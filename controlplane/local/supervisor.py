"""Starts child processes, restarts those that end, and leaves none behind."""

import contextlib
import fcntl
import pwd
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from controlplane.local import janitor
from controlplane.local.host import StartError

START_SECONDS = 120
LONGEST_BACKOFF_SECONDS = 30
LARGEST_LOG_BYTES = 20_000_000


def python(module: str, *arguments: str | Path) -> list[str | Path]:
    """The command for a module of this installation. -P keeps the working folder off the import path."""
    return [sys.executable, "-P", "-m", module, *arguments]


@dataclass(frozen=True)
class Service:
    name: str
    command: Sequence[str | Path]
    folder: Path
    env: Mapping[str, str] | None = None
    user: pwd.struct_passwd | None = None
    is_ready: Callable[[], bool] = lambda: True
    stop_signal: signal.Signals = signal.SIGTERM
    holds_data: bool = False  # then it stops last, after its clients
    start_seconds: int = START_SECONDS


@dataclass
class Child:
    service: Service
    process: subprocess.Popen[bytes]
    started_at: float
    backoff: float = 0
    restart_at: float | None = None  # set while it is down


class Supervisor:
    def __init__(self, logs: Path) -> None:
        self.logs = logs
        self.children: dict[str, Child] = {}

    def __enter__(self) -> Self:
        self.logs.mkdir(parents=True, exist_ok=True)
        # The janitor inherits this lock, so a run after a killed one waits until the old children are gone.
        with (self.logs / ".lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self._janitor = subprocess.Popen(
                python(janitor.__name__),
                stdin=subprocess.PIPE,
                stdout=lock,
                stderr=subprocess.DEVNULL,
                bufsize=0,
                start_new_session=True,
            )
        return self

    def __exit__(self, *exception: object) -> None:
        for holds_data in (False, True):
            self.stop(*(name for name, child in self.children.items() if child.service.holds_data == holds_data))
        self._janitor.communicate()

    def start(self, service: Service, backoff: float = 0) -> None:
        user = service.user
        with self._fresh_log(service.name).open("ab") as log:
            process = subprocess.Popen(
                service.command,
                cwd=service.folder,
                env=service.env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                user=user.pw_uid if user else None,
                group=user.pw_gid if user else None,
                extra_groups=[] if user else None,
                start_new_session=True,  # Ctrl-C reaches only the supervisor, which stops things in order
            )
        self.children[service.name] = Child(service, process, time.monotonic(), backoff)
        self._tell_janitor(process.pid, service.stop_signal)

    def wait_until_ready(self, *names: str) -> None:
        began = time.monotonic()
        for name in names:
            service = self.children[name].service
            while not service.is_ready():
                self.require_running()
                if time.monotonic() - began > service.start_seconds:
                    raise self._failure(name, f"was not ready within {service.start_seconds} seconds")
                time.sleep(0.05)

    def require_running(self) -> None:
        for name, child in self.children.items():
            if child.process.poll() is not None:
                raise self._failure(name, f"ended with status {child.process.returncode}")

    def run(self, service: Service) -> None:
        """Run a one-off step to its end."""
        self.start(service)
        status = self.children[service.name].process.wait()
        self.stop(service.name)
        if status:
            raise self._failure(service.name, f"ended with status {status}")

    def stop(self, *names: str) -> None:
        for name in names:
            self.children[name].process.send_signal(self.children[name].service.stop_signal)
        deadline = time.monotonic() + janitor.GRACE_SECONDS
        for name in names:
            child = self.children[name]
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.process.wait(deadline - time.monotonic())
            if child.restart_at is None:
                self._bury(child)
            del self.children[name]

    def restart(self, name: str) -> None:
        service = self.children[name].service
        self.stop(name)
        self.start(service)
        self.wait_until_ready(name)

    def revive(self) -> Iterator[str]:
        """Restart, with back-off, whatever has ended. Call it often; it yields a notice for each new failure."""
        now = time.monotonic()
        for name, child in list(self.children.items()):
            if child.restart_at is not None:
                if now >= child.restart_at:
                    self.start(child.service, child.backoff)
            elif (status := child.process.poll()) is not None:
                self._bury(child)
                was_stable = now - child.started_at > LONGEST_BACKOFF_SECONDS
                child.backoff = 1 if was_stable else min(max(1, child.backoff * 2), LONGEST_BACKOFF_SECONDS)
                child.restart_at = now + child.backoff
                yield f"{name} ended with status {status}; restarting it in {child.backoff} s. See {self.log(name)}"

    def log(self, name: str) -> Path:
        return self.logs / f"{name}.log"

    def _fresh_log(self, name: str) -> Path:
        log = self.log(name)
        if log.exists() and log.stat().st_size > LARGEST_LOG_BYTES:
            log.replace(log.with_suffix(".log.1"))
        return log

    def _bury(self, child: Child) -> None:
        janitor.signal_group(child.process.pid, signal.SIGKILL)  # a pool's processes can outlive their leader
        child.process.wait()
        self._tell_janitor(child.process.pid, 0)

    def _tell_janitor(self, pid: int, stop_signal: int) -> None:
        if self._janitor.stdin:
            with contextlib.suppress(BrokenPipeError):
                self._janitor.stdin.write(b"%d %d\n" % (pid, stop_signal))

    def _failure(self, name: str, what: str) -> StartError:
        tail = self.log(name).read_text(errors="replace").splitlines()[-15:]
        return StartError(f"{name} {what}. The end of {self.log(name)}:", *tail)
