"""A real Kubernetes API server with its controllers. Tests share it, so each uses names of its own."""

import json
import os
import subprocess
from dataclasses import replace

import pytest

from controlplane.local.programs import KUBERNETES
from controlplane.local.sandbox.admin import Administrator
from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.supervisor import Supervisor
from tests.support import until


class Cluster(Administrator):
    """Any sandbox, as its administrator sees it."""

    def __init__(self, admin_kubeconfig):
        super().__init__(admin_kubeconfig)
        self.admin_kubeconfig = admin_kubeconfig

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

    def await_writes(self):
        """An API server says that it is ready before it has compiled its policies, and takes no write until then."""
        probe, path = {"metadata": {"generateName": "probe-"}}, "/api/v1/namespaces/default/configmaps?dryRun=All"
        until(lambda: self.request("POST", path, probe)[0] == 201, "the API server to take a write", 120)

    def _served(self, api_version, kind, name, namespace):
        path = self.path(api_version, kind, name, namespace)
        assert path, f"The cluster does not serve {kind} in {api_version}"
        return path


class OwnCluster(Cluster):
    """The sandbox that this test run started."""

    def __init__(self, sandbox, supervisor):
        super().__init__(sandbox.admin_kubeconfig)
        self.folder, self.kubectl = sandbox.folder, sandbox.kubectl
        self._audit_log, self._audited, self._audited_bytes = sandbox.audit_log, [], 0
        self._supervisor = supervisor
        self._identity = sandbox.create_identity()

    def kubeconfig(self):
        """The text of a kubeconfig for the ServiceAccount leastwise/leastwise, which may only write Events."""
        return self._identity

    def audit(self):
        """Every request so far by anyone but an administrator, oldest first."""
        with self._audit_log.open("rb") as log:
            log.seek(self._audited_bytes)  # it grows throughout the run, and tests poll it
            lines = [line for line in log.read().splitlines(keepends=True) if line.endswith(b"\n")]
        self._audited += map(json.loads, lines)
        self._audited_bytes += sum(map(len, lines))
        return list(self._audited)

    def restart_apiserver(self):
        self._supervisor.restart("kube-apiserver")
        self.await_writes()

    def restart_kubelet(self):
        self._supervisor.restart("kubelet")


def admin_environment(kube, home, *programs):
    """That of the cluster's administrator, who has kubectl and these programs."""
    folders = (str(program.parent) for program in (KUBERNETES.path("kubectl"), *programs))
    path = os.pathsep.join([*folders, os.defpath])
    return {"PATH": path, "HOME": str(home), "KUBECONFIG": str(kube.admin_kubeconfig)}


def shell(kube, command, **options):
    """Run a command that Leastwise has printed, as the cluster's administrator."""
    env = admin_environment(kube, kube.admin_kubeconfig.parent)
    return subprocess.run(["/bin/sh"], input=command, env=env, capture_output=True, text=True, check=False, **options)


class LongLivedSandbox(Sandbox):
    """It idles for most of a run, so a slower heartbeat saves more than a quick election does."""

    def _etcd(self):
        etcd = super()._etcd()
        return replace(etcd, command=[*etcd.command, "--heartbeat-interval=100", "--election-timeout=500"])


@pytest.fixture(scope="session")
def kube(servers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kube")
    sandbox = LongLivedSandbox(folder / "sandbox", audited=True, durable=False)
    with Supervisor(folder / "logs") as supervisor:
        sandbox.start(supervisor)
        sandbox.finish_starting(supervisor)
        yield OwnCluster(sandbox, supervisor)
