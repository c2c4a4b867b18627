import os

import pytest
import yaml

from tests.support.commands import leastwise  # noqa: F401


class Kubeconfig:
    """The user's own. Each of its contexts leads to the tests' cluster, as its administrator."""

    def __init__(self, kube, path):
        self.path, admin = path, yaml.safe_load(kube.admin_kubeconfig.read_text())
        self.cluster, self.user = admin["clusters"][0]["cluster"], admin["users"][0]["user"]
        self.config = {"apiVersion": "v1", "kind": "Config", "clusters": [], "users": [], "contexts": []}
        path.write_text(yaml.safe_dump(self.config))

    def add(self, name, cluster=None, user=None, *, current=False):
        self.config["clusters"].append({"name": name, "cluster": self.cluster | (cluster or {})})
        self.config["users"].append({"name": name, "user": user or self.user})
        self.config["contexts"].append({"name": name, "context": {"cluster": name, "user": name}})
        self.config |= {"current-context": name} if current else {}
        self.path.write_text(yaml.safe_dump(self.config))


@pytest.fixture
def contexts(kube, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{kube.kubectl.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "kubeconfig"))
    monkeypatch.setenv("KUBECACHEDIR", str(kube.folder / "cache"))
    return Kubeconfig(kube, tmp_path / "kubeconfig")


@pytest.fixture
def terminal(monkeypatch):
    """Standard input counts as one, so that a command asks."""
    monkeypatch.setattr("click.testing._NamedTextIOWrapper.isatty", lambda stream: True, raising=False)
