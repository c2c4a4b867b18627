"""`--quick` runs the tests that need no server. Every run holds those tests to that, so the choice cannot go stale."""

import contextlib
import socket
import threading

import pytest

from controlplane.local.programs import Programs
from controlplane.local.supervisor import Supervisor
from tests.support.product import running
from tests.support.servers import STORES

ADVICE = "Ask for the fixture of that server, or for `servers` if the test starts its own."


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the tests that need no server")


@pytest.fixture(scope="session")
def servers():
    """Keeps a test out of the quick run. Each fixture that starts a server or a browser asks for it."""


def is_quick(item):
    return not ("servers" in item.fixturenames or item.get_closest_marker("django_db") or starts_servers(item.module))


def starts_servers(module):
    """Whether it imports a means of starting one itself."""
    return any(each is Supervisor or each is running or type(each) is Programs for each in vars(module).values())


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)


@contextlib.contextmanager
def no_servers(config):
    """`pytest.fail` gets past the product's handlers, which would carry on without Redis."""
    connect, ports = socket.socket.connect, [store.port for store in config.stash[STORES]]

    def refuse_program(programs, program):
        pytest.fail(f"A quick test may not fetch or run {program}. {ADVICE}")

    def refuse_stores(self, address):
        is_the_test = threading.current_thread() is threading.main_thread()  # a timer sends earlier tests' metrics
        if is_the_test and isinstance(address, tuple) and address[1] in ports:
            pytest.fail(f"A quick test may not reach Postgres or Redis. {ADVICE}")
        return connect(self, address)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Programs, "path", refuse_program)
        patch.setattr(socket.socket, "connect", refuse_stores)
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with no_servers(item.config) if is_quick(item) else contextlib.nullcontext():
        return (yield)
