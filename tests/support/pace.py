"""What keeps a run short: the order of its files, and the tuning of Python that the roles have."""

from collections import defaultdict
from itertools import chain

import pytest

from controlplane.interpreter import collect_garbage_seldom, with_roomy_stack
from tests.support.quick import is_quick, starts_servers


def pytest_collection_finish():
    collect_garbage_seldom()


def pytest_runtest_protocol(item, nextitem):
    runner = item.config.pluginmanager.get_plugin("runner")
    return with_roomy_stack(runner.pytest_runtest_protocol)(item, nextitem)


def turn(tests):
    """When a file's tests run. Long ones start early, so that no process is left to finish alone."""
    fixtures = {name for test in tests for name in test.fixturenames}
    if "product" in fixtures:  # late, because it runs from then on, and takes processor time even when idle
        return 2
    if fixtures & {"world", "site", "fleet", "live_server"} or starts_servers(tests[0].module):
        return 0
    if "kube" in fixtures:
        return 1
    return 4 if all(map(is_quick, tests)) else 3


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    """xdist hands out whole files, in this order. Each keeps the order of its own tests."""
    if hasattr(config, "workerinput"):
        files = defaultdict(list)
        for item in items:
            files[item.path].append(item)
        items[:] = chain.from_iterable(sorted(files.values(), key=lambda tests: (turn(tests), tests[0].path)))
