"""What a pull finds, wherever it looks."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar, cast

from extensions.bundles.files import Files
from extensions.errors import InputError
from extensions.registry.errors import RegistryError

PULL_SECONDS = 240  # for a chart or a commit, with all its dependencies

Result = TypeVar("Result")


class TooSlowError(Exception):
    pass


class NoVersionError(RegistryError):
    """The repository answered, and has no such chart, version, branch or tag."""


@dataclass(frozen=True)
class Artifact:
    files: Files | None = field(repr=False)  # None where they are those of the last pull, and were not downloaded
    pinned: str  # its URL, with its digest or its commit
    version: str = ""
    explanation: list[str] = field(default_factory=list)
    moves: bool = False  # it was found by a range or a branch
    validators: dict[str, str] = field(default_factory=dict)  # the headers that ask whether anything has changed


def fresh(artifact: Artifact) -> Files:
    """The files of one that was fetched with no earlier pull to compare it with."""
    return cast(Files, artifact.files)


@contextmanager
def naming(place: str, only: type[InputError] = InputError) -> Iterator[None]:
    """Put the place before each problem, which keeps its kind."""
    try:
        yield
    except only as error:
        kind = next(kind for kind in (NoVersionError, RegistryError, InputError) if isinstance(error, kind))
        raise kind(*(f"{place}: {problem}" for problem in error.problems)) from None


def within(seconds: float | None, fetch: Callable[[], Result]) -> Result:
    # On a thread, because a registry that trickles bytes never trips a socket's timeout.
    executor = ThreadPoolExecutor(1, "pull")
    try:
        return executor.submit(fetch).result(seconds)
    except TimeoutError:
        raise TooSlowError from None
    finally:
        executor.shutdown(wait=False)
