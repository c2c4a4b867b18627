"""Celery's front end: a task for each kind of job."""

from typing import Any

from celery import shared_task
from celery.signals import task_prerun, worker_process_init
from django.db import close_old_connections
from django.utils.module_loading import import_string

from extensions.jobs.kinds import KINDS, JobKind
from extensions.models.database import end_stalled_transactions


@worker_process_init.connect  # type: ignore[untyped-decorator]
def prepare_process(**_: Any) -> None:
    end_stalled_transactions()


@task_prerun.connect  # type: ignore[untyped-decorator]
def check_connection(**_: Any) -> None:
    """As Django does before a request: a connection is kept, unless it is old or no longer answers."""
    close_old_connections()


def _register(kind: JobKind[Any]) -> Any:
    soft, hard = kind.time_limits
    return shared_task(name=kind.task, soft_time_limit=soft, time_limit=hard)(import_string(kind.work))


TASKS = {kind: _register(kind) for kind in KINDS}
