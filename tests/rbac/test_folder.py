"""Several grants in one kustomization, built by the real kustomize."""

import subprocess
import uuid

import pytest

from controlplane import offline
from extensions.errors import InputError
from extensions.manifests.objects import ObjectKey
from extensions.manifests.yaml import read_documents, write_documents
from extensions.programs import KUSTOMIZE
from extensions.rbac.folder import write_grants
from extensions.rbac.objects import namespace_object
from tests.adoption.support import shell
from tests.support.bundles import config_map, plain_files, write_folder

pytestmark = pytest.mark.usefixtures("servers")

NAMESPACE = f"shared-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def grant(tmp_path):
    def make(name, setting="settings", namespace=NAMESPACE, **options):
        bundle = write_folder(plain_files(config_map(f"{name}-{setting}")), tmp_path / name)
        account = f"{NAMESPACE}/installer"
        return offline.grant(
            bundle, name=name, namespace=namespace, service_account=account, control_plane="cp", **options
        )

    return make


def build(folder):
    return subprocess.run([KUSTOMIZE.path(), "build", folder], capture_output=True, text=True, check=False)


def by_key(*grants):
    return {ObjectKey.of(item): item for objects in grants for item in objects}


@pytest.mark.parametrize(("rbac_only", "builds"), [(False, False), (True, True)])
def test_printed_grants_collide_on_what_they_share_and_on_nothing_else(grant, tmp_path, rbac_only, builds):
    files = {f"{name}.yaml": write_documents(grant(name, rbac_only=rbac_only)).encode() for name in "ab"}
    done = build(write_folder(files | {"kustomization.yaml": b"resources: [a.yaml, b.yaml]"}, tmp_path / "git"))
    assert (done.returncode == 0, "already registered id: Namespace" in done.stderr) == (builds, not builds)


@pytest.mark.parametrize("rbac_only", [False, True])
def test_a_folder_builds_to_exactly_the_newest_grant_of_each(grant, tmp_path, rbac_only):
    write_grants(grant("a", "earlier", rbac_only=rbac_only), tmp_path / "grants")
    a, b, c = (
        grant(n, namespace=ns, rbac_only=rbac_only) for n, ns in zip("abc", (NAMESPACE, NAMESPACE, "a"), strict=True)
    )
    write_grants(a, tmp_path / "grants")
    write_grants(by_key(b, c).values(), tmp_path / "grants")  # as a cluster's grants come
    assert by_key(read_documents(build(tmp_path / "grants").stdout, "")) == by_key(a, b, c)


def test_kubectl_applies_the_folder_and_one_grant_of_it(grant, tmp_path, kube):
    files = write_grants(grant("a"), tmp_path / "grants")
    write_grants(grant("b"), tmp_path / "grants")
    installer = f"system:serviceaccount:{NAMESPACE}:installer"
    may = f"kubectl auth can-i -n {NAMESPACE} --as {installer} patch configmaps/%s-settings || true"
    shell(kube, tmp_path, f"kubectl apply --server-side -f {','.join(map(str, files))}")
    assert [shell(kube, tmp_path, may % name).strip() for name in "ab"] == ["yes", "no"]
    shell(kube, tmp_path, "kubectl apply --server-side -k grants")
    assert shell(kube, tmp_path, may % "b").strip() == "yes"


@pytest.mark.parametrize("path", ["kustomization.yaml", "kustomization.yml", "namespaces/ops.yaml"])
def test_a_persons_own_files_are_not_overwritten(grant, tmp_path, path):
    folder = write_folder({path: b"# mine"}, tmp_path / "git")
    with pytest.raises(InputError, match="files that Leastwise did not write"):
        write_grants(grant("a"), folder)
    assert [file.read_bytes() for file in folder.rglob("*.y*ml")] == [b"# mine"]


def test_a_name_cannot_lead_out_of_the_folder(tmp_path):
    with pytest.raises(InputError, match="The name of a Namespace"):
        write_grants([namespace_object("../../a")], tmp_path / "grants")
