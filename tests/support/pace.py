"""What keeps a run short: the order of its files, and less collecting of garbage."""

import gc

import pytest

from tests.support.quick import is_quick, starts_servers

# Building queries makes many objects that die young. The default would look for cycles after every 700 of them.
GC_THRESHOLDS = 20_000, 5, 5


def pytest_configure():
    gc.set_threshold(*GC_THRESHOLDS)


def pytest_collection_finish():
    gc.freeze()  # the modules and the tests live to the end, so no collection need walk them again


def turn(item):
    """Long tests start early, so that no process is left to finish alone."""
    fixtures = set(item.fixturenames)
    if is_quick(item):
        return 4
    if fixtures & {"world", "site", "fleet", "live_server"} or starts_servers(item.module):
        return 0
    if "product" in fixtures:  # late, because it runs from then on, and takes processor time even when idle
        return 2
    return 1 if "kube" in fixtures else 3


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """xdist hands out whole files, in this order. Each keeps the order of its own tests."""
    if hasattr(config, "workerinput"):
        turns = {}
        for item in items:
            turns[item.path] = min(turn(item), turns.get(item.path, 4))
        items.sort(key=lambda item: (turns[item.path], item.path))
