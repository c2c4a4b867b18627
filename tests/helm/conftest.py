import pytest


@pytest.fixture(autouse=True)
def runs_helm(servers):
    """Every test here runs the real one."""
