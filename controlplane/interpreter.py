"""Sparing CPython work that its defaults would have it do."""

import gc
from collections.abc import Callable
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

STACK_SLOTS = 2**15  # its chunk is then twice as large, and the other half holds over a thousand frames


def collect_garbage_seldom() -> None:
    """Call it once all is loaded. Parsing and queries make many objects, and by default each 700 set off a search."""
    gc.set_threshold(20_000, 5, 5)
    gc.freeze()  # a collection would also copy the pages that a pool shares


def with_roomy_stack(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """CPython keeps frames in small chunks, and maps and unmaps one each time a call crosses a chunk's end.

    At the depths of Django's queries that takes up to a quarter of the time (python/cpython#142183). A frame that
    claims much gets a large chunk, in which all that it calls finds room.
    """

    def roomy(*arguments: Arguments.args, **options: Arguments.kwargs) -> Returned:
        return function(*arguments, **options)

    roomy.__code__ = roomy.__code__.replace(co_stacksize=STACK_SLOTS)
    return roomy
