"""Embedded PostgreSQL and Redis: on loopback, each behind a password."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from controlplane.local.host import LOOPBACK, free_port, is_root, write_private
from controlplane.local.programs import POSTGRES, REDIS
from controlplane.local.supervisor import Service, Supervisor


@dataclass(frozen=True)
class Postgres:
    folder: Path
    password: str = field(repr=False)
    port: int = field(default_factory=free_port)
    durable: bool = True

    @property
    def url(self) -> str:
        return f"postgres://leastwise:{self.password}@{LOOPBACK}:{self.port}/postgres"

    def start(self, supervisor: Supervisor) -> None:
        if not self.folder.exists():
            self._initialise(supervisor)
        options = [f"--listen_addresses={LOOPBACK}", f"--port={self.port}", "--unix_socket_directories="]
        if not self.durable:
            options += ["--fsync=off", "--synchronous_commit=off", "--full_page_writes=off"]
        supervisor.start(self._service("postgres", self.folder, options))
        supervisor.wait_until_ready("postgres")

    def _initialise(self, supervisor: Supervisor) -> None:
        """Build the database beside its place and then move it there, so an interrupted start leaves no half."""
        draft = self.folder.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700, parents=True)
        (draft / "data").mkdir(mode=0o700)
        write_private(draft / "password", self.password)
        if user := _unprivileged_user():
            for path in (draft, *draft.iterdir()):
                os.chown(path, user.pw_uid, user.pw_gid)
        options = ["--username=leastwise", "--pwfile=../password", "--auth=scram-sha-256", "-E", "UTF8", "--locale=C"]
        if not self.durable:
            options.append("--no-sync")
        supervisor.run(self._service("initdb", draft / "data", options))
        (draft / "data").rename(self.folder)
        shutil.rmtree(draft)

    def _service(self, program: str, folder: Path, options: list[str]) -> Service:
        return Service(
            program,
            [POSTGRES.path(program), "-D", _from_inside(folder), *options],
            folder,
            env={"LC_ALL": "C", "TZ": "UTC"},
            user=_unprivileged_user(),
            is_ready=self._is_ready,
            stop_signal=signal.SIGINT,  # SIGTERM would wait for every client to leave
            holds_data=True,
        )

    def _is_ready(self) -> bool:
        probe = ["--quiet", f"--host={LOOPBACK}", f"--port={self.port}", "--username=leastwise", "--dbname=postgres"]
        return subprocess.call([POSTGRES.path("pg_isready"), *probe], env={}) == 0


def _unprivileged_user() -> pwd.struct_passwd | None:
    """Postgres refuses to run as root."""
    return pwd.getpwnam("nobody") if is_root() else None


def _from_inside(folder: Path) -> Path:
    """A path to `folder` for a process started in it. Another user cannot walk there through root's private folders."""
    working_folder = Path("/proc/self/cwd")
    return working_folder if is_root() and working_folder.exists() else folder


@dataclass(frozen=True)
class Redis:
    """It saves nothing: Redis only wakes workers, and Postgres knows what is due."""

    folder: Path
    password: str = field(repr=False)
    port: int = field(default_factory=free_port)

    @property
    def url(self) -> str:
        return f"redis://:{self.password}@{LOOPBACK}:{self.port}/0"

    def start(self, supervisor: Supervisor) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        config = self.folder / "redis.conf"  # on a command line, every user could read the password
        write_private(config, f'bind {LOOPBACK}\nport {self.port}\nrequirepass {self.password}\nsave ""\n')
        command = [REDIS.path("redis-server"), config]
        supervisor.start(Service("redis", command, self.folder, env={}, is_ready=self._is_ready, holds_data=True))
        supervisor.wait_until_ready("redis")

    def _is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0
