"""A real Kubernetes API server with its controllers. Tests share it, so each uses names of its own."""

import json

import pytest

from controlplane.local.sandbox.admin import Administrator
from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.supervisor import Supervisor


class Cluster(Administrator):
    """Any sandbox, as its administrator sees it."""

    def get(self, api_version, kind, name, namespace=""):
        if not (path := self.path(api_version, kind, name, namespace)):
            return None
        status, reply = self.request("GET", path)
        assert status in (200, 404), reply
        return reply if status == 200 else None

    def list(self, api_version, kind, namespace=""):
        items = self.call("GET", self._served(api_version, kind, "", namespace))["items"]
        return [{"apiVersion": api_version, "kind": kind, **item} for item in items]

    def patch(self, api_version, kind, name, namespace, merge_patch, manager="administrator"):
        path = self._served(api_version, kind, name, namespace)
        return self.call("PATCH", f"{path}?fieldManager={manager}", merge_patch)

    def delete(self, api_version, kind, name, namespace=""):
        """Ask for deletion. An object that is gone already is no error."""
        status, reply = self.request("DELETE", self._served(api_version, kind, name, namespace))
        assert status in (200, 202, 404), reply

    def _served(self, api_version, kind, name, namespace):
        path = self.path(api_version, kind, name, namespace)
        assert path, f"The cluster does not serve {kind} in {api_version}"
        return path


class OwnCluster(Cluster):
    """The sandbox that this test run started."""

    def __init__(self, sandbox, supervisor):
        super().__init__(sandbox.admin_kubeconfig)
        self.admin_kubeconfig = sandbox.admin_kubeconfig
        self.kubectl = sandbox.kubectl
        self._audit_log = sandbox.audit_log
        self._supervisor = supervisor
        self._identity = sandbox.create_identity()

    def kubeconfig(self):
        """The text of a kubeconfig for the ServiceAccount leastwise/leastwise, which may only write Events."""
        return self._identity

    def audit(self):
        """Every request so far by anyone but an administrator, oldest first."""
        lines = self._audit_log.read_text().splitlines(keepends=True)
        return [json.loads(line) for line in lines if line.endswith("\n")]

    def restart_apiserver(self):
        self._supervisor.restart("kube-apiserver")


@pytest.fixture(scope="session")
def kube(servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kube")
    sandbox = Sandbox(folder / "sandbox", audited=True, durable=False)
    with Supervisor(folder / "logs") as supervisor:
        sandbox.start(supervisor)
        sandbox.finish_starting(supervisor)
        yield OwnCluster(sandbox, supervisor)
