"""Python's collector, for a process that lives long."""

import gc


def collect_garbage_seldom() -> None:
    """Call it once all is loaded. Parsing and queries make many objects, and by default each 700 set off a search."""
    gc.set_threshold(20_000, 5, 5)
    gc.freeze()  # a collection would also copy the pages that a pool shares
