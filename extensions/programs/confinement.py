"""Running a program on untrusted input: with none of our environment, and within bounds."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from extensions.errors import InputError
from extensions.programs import Tool

MIB = 1024 * 1024
COMPLAINT_BYTES = 4 * MIB
MOST_AT_ONCE = 2  # in one process, whose threads could otherwise take many times the limit of memory
# The shell sets the limits before the program starts. `preexec_fn` could deadlock, since workers have threads.
_LAUNCHER = 'ulimit -c 0; ulimit -t "$1"; ulimit -d "$2"; ulimit -f "$3"; shift 3; exec "$@"'
_WITHOUT_NETWORK = (sys.executable, "-I", "-S", str(Path(__file__).with_name("without_network.py")))
_NO_WAY_OUT = dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), "http://127.0.0.1:0")  # nothing can listen there
_FILE_BLOCK = 512
_PLACES = threading.BoundedSemaphore(MOST_AT_ONCE)
_OUT_OF_MEMORY = re.compile(
    r"^(fatal( error)?|runtime): .*(out of memory|cannot allocate|stack)", re.MULTILINE | re.IGNORECASE
)


@dataclass(frozen=True)
class Limits:
    cpu_seconds: int = 10
    seconds: float = 40  # more, since a busy machine is no fault of the input
    memory: int = 1024 * MIB
    output: int = 48 * MIB  # of standard output, and of each file that it writes


class LimitError(InputError):
    """The program was stopped."""


class Finished(NamedTuple):
    returncode: int
    stdout: bytes
    stderr: str


@contextmanager
def scratch_folder(files: Mapping[str, bytes], under: str = "") -> Iterator[Path]:
    """A private folder with these files in it, and so with no link that could lead out of it."""
    with tempfile.TemporaryDirectory(prefix="leastwise-") as name:
        for path, content in files.items():
            try:
                (target := Path(name, under, path)).parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(content)
            except OSError as error:  # such as a name that is both a file's and a folder's
                raise InputError(f"{path[:200]}: cannot be unpacked: {error.strerror}.") from None
        yield Path(name)


def run_confined(
    tool: Tool,
    arguments: Sequence[str],
    *,
    folder: Path,
    stdin: bytes = b"",
    environment: Mapping[str, str] = {},
    limits: Limits = Limits(),
    offline: bool = False,
) -> Finished:
    """`folder` is its home and its working directory. It finds no other program, unless `environment` has a PATH."""
    bounds = (limits.cpu_seconds, limits.memory // 1024, limits.output // _FILE_BLOCK + 1)
    program = [*(_WITHOUT_NETWORK if offline else ()), str(tool.path())]
    command = ["/bin/sh", "-c", _LAUNCHER, tool.name, *map(str, bounds), *program, *arguments]
    # Go collects garbage seldom until it nears the limit, and does not start a thread for each of the host's cores.
    runtime = {"GOGC": "400", "GOMEMLIMIT": str(limits.memory * 3 // 4), "GOMAXPROCS": "2"}
    bare = {"HOME": str(folder), "TMPDIR": str(folder), "PATH": os.devnull, **runtime, **environment}
    bare |= _NO_WAY_OUT if offline else {}
    with _PLACES, tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, cwd=folder, env=bare, start_new_session=True
        ) as process:
            try:
                process.communicate(stdin, limits.seconds)
            except subprocess.TimeoutExpired:
                raise LimitError(f"{tool.name} did not finish within {limits.seconds:g} seconds.") from None
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)  # along with whatever it has started
        stdout.seek(0)
        stderr.seek(0)
        complaint = stderr.read(COMPLAINT_BYTES).decode(errors="replace")
        finished = Finished(process.returncode, stdout.read(limits.output + 1), complaint)
    if excess := _excess(finished, limits):
        raise LimitError(f"{tool.name} was stopped: it {excess}.")
    return finished


def _excess(finished: Finished, limits: Limits) -> str:
    code, stdout, stderr = finished
    if len(stdout) > limits.output or code == -signal.SIGXFSZ or (code and "file too large" in stderr.lower()):
        return f"wrote more than {limits.output // MIB} MiB"
    if code in (-signal.SIGKILL, -signal.SIGXCPU):
        return f"took more than {limits.cpu_seconds} seconds of processor time"
    if code and _OUT_OF_MEMORY.search(stderr):
        return f"needed more than {limits.memory // MIB} MiB of memory"
    return ""
