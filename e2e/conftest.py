import os
from pathlib import Path

import pytest

from e2e.site import DATA_DIR
from tests.support.browser import browser_type_launch_args  # noqa: F401
from tests.support.product import Product
from tests.support.registry import registry  # noqa: F401

LOG_LINES = 30


@pytest.fixture(scope="session")
def servers():
    if DATA_DIR not in os.environ:
        pytest.fail("These tests need the node that ./dev e2e starts.", pytrace=False)


@pytest.fixture(scope="session")
def product(servers):
    return Product(None, Path(os.environ[DATA_DIR]))


@pytest.fixture(scope="session")
def kube(product):
    return product.kube


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """The cluster ends with the run, so a failure takes along what a person would look at."""
    report = yield
    if report.failed and DATA_DIR in os.environ:
        product = Product(None, Path(os.environ[DATA_DIR]))
        warnings = [event for event in product.kube.list("v1", "Event") if event["type"] == "Warning"]
        lines = [
            f"{each['metadata']['namespace']}/{each['metadata']['name']}: {each.get('message')}" for each in warnings
        ]
        report.sections.append(("the cluster's warnings", "\n".join(lines[-LOG_LINES:])))
        worker = (product.data_dir / "logs" / "worker.log").read_text().splitlines()
        report.sections.append(("the worker's log", "\n".join(worker[-LOG_LINES:])))
    return report


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """pytest would run the browser's tests of all files together, and so set each file's fixtures up twice."""
    items.sort(key=lambda item: item.reportinfo()[:2])
