import os
import uuid

import pytest

from controlplane import offline
from controlplane.cli.verify_grant import OWN_IDENTITY
from extensions.manifests.yaml import write_documents
from tests.cli.conftest import no_login  # noqa: F401
from tests.cli.running import leastwise
from tests.sources.conftest import charts, git  # noqa: F401
from tests.support.bundles import bundle_files, config_map, crd, csv, deployment, write_folder


@pytest.fixture
def kubectl(kube, monkeypatch):
    """The administrator's own, for the cluster of the tests."""
    monkeypatch.setenv("PATH", f"{kube.kubectl.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("KUBECONFIG", str(kube.admin_kubeconfig))
    monkeypatch.setenv("KUBECACHEDIR", str(kube.folder / "cache"))


def document(kind, name, metadata=None, **spec):
    return {"apiVersion": "leastwise.io/v1", "kind": kind, "metadata": {"name": name, **(metadata or {})}, "spec": spec}


class Repository:
    """What a pull request holds: one extension's declaration, its bundle and its grant."""

    def __init__(self, folder, name=None):
        self.name = name or f"verify-{uuid.uuid4().hex[:8]}"
        self.folder, self.declarations, self.file = folder, folder / "platform", folder / "grant.yaml"
        self.declarations.mkdir()

    def files(self, *manifests, image="example.com/widgets:1", **spec):
        operator = csv(deployments=[deployment(image=image)], **spec)
        crds = [crd(group=f"{self.name}.example.com")]
        return bundle_files(operator, *(manifests or [config_map()]), package=self.name, crds=crds)

    def stored(self, files):
        return write_folder(files, self.folder / f"bundle-{uuid.uuid4().hex[:8]}")

    def declare(self, files=None, *others, **fields):
        spec = {"namespace": self.name, "service_account": "installer", "source": {"bundle": "it"}, "locked": True}
        bundles = [document("Bundle", "it", path=f"../{self.stored(files).name}")] if files else []
        documents = [document("Extension", self.name, **spec | fields), *bundles, *others]
        (self.declarations / "all.yaml").write_text(write_documents(documents))

    def grant(self, files, previous=None, **options):
        options = {"name": self.name, "namespace": self.name, "locked": True, "control_plane": OWN_IDENTITY} | options
        options = {"service_account": "installer", "previous": previous and self.stored(previous)} | options
        return offline.grant(self.stored(files), on_warning=lambda warning: None, **options)

    def verify(self, grant, *options, code=0):
        self.file.write_text(write_documents(grant))
        return leastwise("verify-grant", self.file, "-f", self.declarations, *options, code=code).output

    def install(self, files, *, locked=True):
        self.declare(files, locked=locked)
        return self.verify(self.grant(files, locked=locked), "--apply")


@pytest.fixture
def repository(tmp_path, kubectl):
    return Repository(tmp_path)
