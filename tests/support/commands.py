"""The online commands, with no server."""

import io

import pytest
from click.testing import CliRunner
from urllib3 import HTTPResponse

from controlplane.cli import main, remote
from controlplane.cli.logins import Login


@pytest.fixture
def leastwise(db, monkeypatch):
    """Runs the command as a person. Its requests go through Django's test client, to share the test's transaction."""
    from tests.api.support import Api  # it imports models, and pytest may read this file before Django is set up

    monkeypatch.delenv("LEASTWISE_CLUSTER", raising=False)
    apis = {}

    def client_of(user):
        def request(method, url, json=None, body=None, **options):
            response = apis[user].send(method, url.partition("/api/v1/")[2], bytes(body) if body else json)
            return HTTPResponse(io.BytesIO(response.getvalue()), status=response.status_code, preload_content=False)

        client = remote.Client(Login("http://testserver", "unused"))
        client._pool.request = request
        return client

    def run(user, *arguments, status=0, stdin=None):
        if user not in apis:
            apis[user] = Api.of(user)
        for module in (
            "apply_grants",
            "audit_logs",
            "declarations",
            "delete",
            "describe",
            "export",
            "finding",
            "get",
            "git_folder",
            "label",
            "rollout",
            "remote",
            "upload",
            "usage",
        ):
            monkeypatch.setattr(f"controlplane.cli.{module}.connect", lambda: client_of(user))
        result = CliRunner().invoke(main, list(map(str, arguments)), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run
