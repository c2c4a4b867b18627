"""Sending what has become due. Mostly nothing has, and one prepared question shows that."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from extensions.jobs import dispatch
from extensions.jobs.kinds import schedulers


@dataclass
class Sweep:
    run: Callable[[], object]
    rest_seconds: float
    candidates: list[QuerySet[Any]]  # with none of these, it would send nothing
    next_at: float = 0


class Sweeps:
    def __init__(self) -> None:
        self._sweeps = [
            Sweep(partial(dispatch.sweep, kind), scheduler.sweep_seconds, scheduler.candidates())
            for kind, scheduler in schedulers()
        ]
        # Compiled once: building these queries costs several times what running them does.
        compiled = [[_compiled(rows) for rows in sweep.candidates] for sweep in self._sweeps]
        self._question = "SELECT " + ", ".join(" OR ".join(f"EXISTS ({sql})" for sql, _ in each) for each in compiled)
        self._parameters = [value for each in compiled for _, values in each for value in values]

    def run(self) -> None:
        with connection.cursor() as cursor:
            cursor.execute(self._question, self._parameters)
            answers = cursor.fetchone()
        for sweep, has_candidates in zip(self._sweeps, answers, strict=True):
            if has_candidates and time.monotonic() >= sweep.next_at:
                sweep.run()
                sweep.next_at = time.monotonic() + sweep.rest_seconds


def _compiled(rows: QuerySet[Any]) -> tuple[str, tuple[Any, ...]]:
    return rows.order_by().values("pk").query.sql_with_params()
