import pytest

from controlplane.local.supervisor import Supervisor
from tests.roles.support import PASSWORD, Installation, get
from tests.support.rest import RestClient

ROLES = ("web", "worker", "watcher")


@pytest.fixture(scope="module")
def site(servers, tmp_path_factory):
    """The roles start first and the migration later, as they may in a cluster."""
    folder = tmp_path_factory.mktemp("roles")
    with Supervisor(folder / "logs") as supervisor:
        site = Installation(folder, supervisor)
        for role in ROLES:
            site.start(role)
        for role in ROLES:
            site.await_probe(role, "/healthz")
        site.before_migration = [get(site.ports[role], "/readyz") for role in ROLES]
        (folder / "password").write_text(f"{PASSWORD}\n")
        migration = site.run("migrate", "--admin-password-file", folder / "password")
        assert migration.returncode == 0, migration.stderr
        site.token = site.make_token()
        site.api = RestClient(f"http://127.0.0.1:{site.ports['web']}", site.token)
        for role in ROLES:
            site.await_probe(role, "/readyz")
        yield site
