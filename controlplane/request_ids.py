"""One id for a request and for the tasks that it causes, on each line that they log."""

import logging
import re
import time
import uuid
from collections.abc import Callable
from typing import Any

from celery import Task, signals
from django.http import HttpRequest, HttpResponse
from structlog.contextvars import bind_contextvars, bound_contextvars, clear_contextvars, get_contextvars

from extensions.jobs.kinds import PASSES

log = logging.getLogger(__name__)

HEADER = "X-Request-ID"
WELL_FORMED = re.compile(r"[A-Za-z0-9][A-Za-z0-9._:-]{0,127}")
READING = ("GET", "HEAD", "OPTIONS")
LONGEST_PATH = 300


class RequestIdMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        offered, begun = request.headers.get(HEADER, ""), time.monotonic()
        request_id = offered if WELL_FORMED.fullmatch(offered) else uuid.uuid4().hex
        request.request_id = request_id  # type: ignore[attr-defined]
        with bound_contextvars(request_id=request_id):
            response = self.get_response(request)
            if request.method not in READING:
                _log_change(request, response, time.monotonic() - begun)
        response[HEADER] = request_id
        return response


def _log_change(request: HttpRequest, response: HttpResponse, seconds: float) -> None:
    # `request.user` is lazy, and after a server error the database may be unable to say who it is.
    user = getattr(request, "user", None) if response.status_code < 500 else None
    fields = {
        "method": request.method,
        "path": request.path[:LONGEST_PATH],
        "status": response.status_code,
        "user": user.get_username() if user else "",
        "seconds": round(seconds, 3),
    }
    log.info("A request was answered.", extra=fields)


def follow_into_tasks() -> None:
    signals.before_task_publish.connect(_stamp)
    signals.task_prerun.connect(_enter_task)
    signals.task_postrun.connect(_leave_task)


def _stamp(sender: str, headers: dict[str, Any], **_: Any) -> None:
    # A pass has its id on its row: whoever sends its message may only have made room for it.
    if sender != PASSES.task and (request_id := get_contextvars().get("request_id")):
        headers["request_id"] = request_id


def _enter_task(task: Task, **_: Any) -> None:
    bind_contextvars(task=task.name, request_id=task.request.get("request_id", ""))


def _leave_task(state: str | None, **_: Any) -> None:
    if get_contextvars().get("request_id"):
        log.info("A requested task ended.", extra={"outcome": state})
    clear_contextvars()
