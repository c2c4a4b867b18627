"""./dev e2e [--check] [OPTIONS]

Starts `leastwise up --real-node` and runs pytest on e2e/, with these options if there are any. All of it lives in
namespaces of its own, so nothing is left however it ends. Where the machine cannot run it, it says why,
and ends with status 77. --check does only that.
"""

import os
import subprocess
import sys
from pathlib import Path

from controlplane.local.host import StartError, cache_dir
from controlplane.local.sandbox.node import needs
from e2e import images

HERE = Path(__file__).parent
WHOLE_SUITE = ("--numprocesses=4", "--dist=loadfile")
# Each dies with its parent, and the first process of a PID namespace takes all others with it.
ISOLATED = ("setpriv", "--pdeathsig=KILL", "unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
INSIDE = "--inside"
CANNOT_RUN = 77  # as in Automake, so that a script can tell it from a failure


def main(*options):
    if options[:1] == (INSIDE,):
        return run_inside(options[1:])
    if {"-h", "--help"} & set(options):
        sys.stdout.write(__doc__)
        return 0
    if lacking := needs.missing() or images.missing():
        sys.stderr.writelines(f"{line}\n" for line in ("This machine cannot run ./dev e2e.", *lacking))
        return CANNOT_RUN
    return 0 if "--check" in options else subprocess.call([*ISOLATED, sys.executable, "-m", "e2e", INSIDE, *options])


def run_inside(options):
    from e2e import site  # it needs the tests' libraries, which the check above does without

    scratch = cache_dir() / "e2e"
    scratch.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", "-t", "tmpfs", "tmpfs", scratch], check=True)
    os.environ["TMPDIR"] = str(scratch)
    with site.started(scratch / "data"):
        pytest = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-o", f"testpaths={HERE.name}"]
        return subprocess.call([*pytest, *(options or WHOLE_SUITE)], cwd=HERE.parent)


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except StartError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(1)
