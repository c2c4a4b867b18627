import pytest


@pytest.fixture
def signed_in(client):
    def as_user(user):
        client.force_login(user)
        return client

    return as_user


@pytest.fixture
def waiting(operator):
    """An extension that waits for its grant."""
    operator.declare().reach("NeedsPermissions")
    operator.url = f"/clusters/lab/extensions/{operator.name}/"
    return operator
