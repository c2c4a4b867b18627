"""The online commands, with no server."""

import io
from functools import partial

import pytest
from click.testing import CliRunner
from urllib3 import HTTPResponse

from controlplane.cli import main, remote
from controlplane.cli.logins import Login
from controlplane.cli.remote import Client


@pytest.fixture
def leastwise(db, monkeypatch):
    """Runs the command as a person. Its requests go through Django's test client, to share the test's transaction."""
    from tests.api.support import Api  # it imports models, and pytest may read this file before Django is set up

    monkeypatch.delenv("LEASTWISE_CLUSTER", raising=False)
    apis = {}

    def client_of(user, login):
        def request(method, url, json=None, body=None, **options):
            response = apis[user].send(method, url.partition("/api/v1/")[2], bytes(body) if body else json)
            return HTTPResponse(io.BytesIO(response.getvalue()), status=response.status_code, preload_content=False)

        client = Client(login)
        client._pool.request = request
        return client

    def run(user, *arguments, status=0, stdin=None):
        if user not in apis:
            apis[user] = Api.of(user)
        with monkeypatch.context() as patched:
            patched.setattr(remote, "current_login", lambda: Login("http://testserver", "unused"))
            patched.setattr(remote, "Client", partial(client_of, user))
            result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
