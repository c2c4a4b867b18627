import pytest

from tests.locks.support import Vault


@pytest.fixture
def vault(kube):
    return Vault(kube)
