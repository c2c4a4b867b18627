import pytest
from django.core.cache import cache


@pytest.fixture(autouse=True)
def fresh_limits(stores):
    cache.clear()
    yield
    cache.clear()
