import uuid

import pytest

from tests.support.signing import Signer


@pytest.fixture(scope="session")
def signer(servers, tmp_path_factory):
    return Signer.under(tmp_path_factory.mktemp("signer"))


@pytest.fixture(scope="session")
def stranger(servers, tmp_path_factory):
    return Signer.under(tmp_path_factory.mktemp("stranger"))


@pytest.fixture
def push(registry):
    """Pushes new content under a name, in a folder of the registry that is this test's own."""
    folder = uuid.uuid4().hex[:8]
    return lambda name="app:1", to=registry: to.push(f"{folder}/{name}", {"run": uuid.uuid4().bytes})
