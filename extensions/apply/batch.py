"""Working on many objects at once. Threads wait for the cluster, and the caller's own keeps the journal.

So each write is fenced as it would be alone, and only one thread ever needs the database.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from queue import SimpleQueue
from typing import Any, NamedTuple, TypeVar, cast

from extensions.apply.applier import Applier
from extensions.apply.types import Journal
from extensions.kube.concurrency import callers, calls_at_once

Subject = TypeVar("Subject")
Outcome = TypeVar("Outcome")


def run_batch(
    applier: Applier,
    work: Callable[[Applier, Subject], Outcome],
    subjects: Iterable[Subject],
    store: Callable[[list[Outcome]], None],
) -> None:
    """Outcomes go to `store` as they come, several at a time. Only `work` runs on other threads.

    After an error nothing more begins. What is under way still ends and goes to `store`, and then the error is raised.
    """
    errors: list[Exception] = []
    waiting, kept = iter(subjects), list(applier.kept())
    if len(window := list(islice(waiting, calls_at_once()))) == 1 < calls_at_once():
        store([work(applier, window[0])])
        return
    with callers() as pool, closing(_Inbox()) as inbox:
        threaded, under_way = replace(applier, journal=cast(Journal, _RemoteJournal(inbox)), kept=lambda: kept), 0
        while window or under_way:
            for subject in window:
                pool.submit(work, threaded, subject).add_done_callback(inbox.put)
            ended = inbox.serve(applier.journal)
            under_way, window, outcomes = under_way + len(window) - len(ended), [], []
            for future in ended:
                with _noting(errors):
                    outcomes.append(future.result())
            with _noting(errors):
                if outcomes:
                    store(outcomes)
                if not errors:
                    window = list(islice(waiting, calls_at_once() - under_way))
    if errors:
        raise errors[0]


@contextmanager
def _noting(errors: list[Exception]) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # noqa: BLE001 (`run_batch` raises it)
        errors.append(error)


class _Question(NamedTuple):
    method: str
    arguments: tuple[Any, ...]
    answer: Future[Any]


class _Inbox:
    """What the threads have for the caller: questions for the journal, and work that has ended."""

    def __init__(self) -> None:
        self._mail: SimpleQueue[_Question | Future[Any]] = SimpleQueue()
        self._awaited: set[Future[Any]] = set()
        self._lock = threading.Lock()
        self._is_closed = False

    def put(self, ended: Future[Any]) -> None:
        self._mail.put(ended)

    def ask(self, method: str, *arguments: Any) -> Any:
        answer: Future[Any] = Future()
        with self._lock:
            if self._is_closed:
                raise CancelledError
            self._awaited.add(answer)
        self._mail.put(_Question(method, arguments, answer))
        return answer.result()

    def serve(self, journal: Journal) -> list[Future[Any]]:
        """Wait for mail, and answer its questions. One check of the lease serves all who had asked before it."""
        mail = [self._mail.get(), *(self._mail.get() for _ in range(self._mail.qsize()))]
        questions = [each for each in mail if isinstance(each, _Question)]
        if checks := [each.answer for each in questions if each.method == "check"]:
            self._answer(checks, journal.check)
        for method, arguments, answer in questions:
            if method != "check":
                self._answer([answer], partial(getattr(journal, method), *arguments))
        return [each for each in mail if isinstance(each, Future)]

    def close(self) -> None:
        """Or a thread would wait for ever, where the caller was interrupted."""
        with self._lock:
            self._is_closed = True
            for answer in self._awaited:
                answer.cancel()

    def _answer(self, answers: list[Future[Any]], consult: Callable[[], Any]) -> None:
        try:
            result = consult()
        except Exception as error:  # noqa: BLE001 (it is raised in the threads that asked)
            for answer in answers:
                answer.set_exception(error)
        else:
            for answer in answers:
                answer.set_result(result)
        with self._lock:
            self._awaited.difference_update(answers)


class _RemoteJournal:
    def __init__(self, inbox: _Inbox) -> None:
        self._inbox = inbox

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._inbox.ask, method)
