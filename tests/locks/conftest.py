import pytest

from tests.locks.vault import Vault


@pytest.fixture
def vault(kube):
    return Vault(kube)
