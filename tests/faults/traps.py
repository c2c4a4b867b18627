"""Loaded into real workers. Where a trap is laid for an extension, the worker signals itself at that point of a pass.

A trap is a file named `EXTENSION.POINT` that holds a signal's number. Once sprung, its name ends in the process's id,
and it stays until that pass ends.
"""

import os
import signal
from functools import wraps
from pathlib import Path

from celery.signals import task_postrun
from structlog.contextvars import get_contextvars

from extensions.kube.installer import InstallerClient
from extensions.reconcile import outcomes, passes

FOLDER = Path(os.environ["FAULT_TRAPS"])


def reach(point):
    trap = FOLDER / f"{get_contextvars().get('extension')}.{point}"
    try:
        number = int(trap.rename(f"{trap}.{os.getpid()}").read_text())
    except FileNotFoundError:
        return
    os.kill(0 if number == signal.SIGKILL else os.getpid(), number)  # a kill takes the whole worker, as on a lost node


@task_postrun.connect
def note_end_of_pass(**_):
    for sprung in FOLDER.glob(f"*.{os.getpid()}"):
        sprung.unlink()


def then(point, function):
    @wraps(function)
    def trapped(*args, **kwargs):
        result = function(*args, **kwargs)
        reach(point)
        return result

    return trapped


def trapped_apply(client, locator, manifest, *, dry_run=False, apply=InstallerClient.apply):
    if dry_run:
        return apply(client, locator, manifest, dry_run=True)
    reach("before-update" if "uid" in manifest["metadata"] else "before-create")
    return then("apply", apply)(client, locator, manifest)


def trapped_delete(client, locator, uid, delete=InstallerClient.delete):
    reach("before-delete")
    return then("delete", delete)(client, locator, uid)


passes.choose_target = then("plan", passes.choose_target)
passes.preflight = then("preflight", passes.preflight)
passes.STEPS = tuple(then(step.__name__, step) if step is not passes.apply else step for step in passes.STEPS)
passes.observe = then("observe", passes.observe)
outcomes._conditions = then("transaction", outcomes._conditions)
InstallerClient.apply, InstallerClient.delete = trapped_apply, trapped_delete
