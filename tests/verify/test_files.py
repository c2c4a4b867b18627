"""Grants and declarations as people save them, and what is wrong with them."""

import json
import subprocess
import sys

import pytest

from controlplane.cli.verify.kubectl import Kubectl
from controlplane.cli.verify_grant import OWN_IDENTITY
from extensions.actions.declarations import SCHEMA
from extensions.gitops import declared
from extensions.kube.control_plane import ControlPlaneClient
from extensions.manifests.yaml import write_documents
from extensions.rbac.folder import write_grants
from extensions.sources import SOURCES
from tests.cli.running import leastwise
from tests.verify.conftest import Repository, document

ALONE = "import sys; sys.modules.update(django=None, kubernetes=None); from controlplane.cli import main; main()"


def test_every_field_and_source_of_the_server_is_known():
    """A new field goes into `FIELDS` and the `Deriver` if a grant depends on it, and else into `WITHOUT_BEARING`."""
    fields = SCHEMA["properties"]
    assert fields.keys() == {*declared.FIELDS, *declared.WITHOUT_BEARING}
    assert {key: {key, *more} for key, more in declared.SOURCES.items()} == {
        k: set(s.names) for k, s in SOURCES.items()
    }
    choices = {"drift.detect": fields["drift"]["properties"]["detect"], "uninstall": fields["uninstall"]}
    assert {name: tuple(schema["enum"]) for name, schema in choices.items()} == declared.CHOICES


def test_kubectl_tells_of_the_cluster_what_the_server_learns(cluster, kubectl):
    ours, theirs = Kubectl(None, None).discovery, ControlPlaneClient(cluster.endpoint()).discovery()
    assert (ours.version, ours.served, cluster.identity) == (theirs.version, theirs.served, OWN_IDENTITY)


def test_a_list_from_windows_is_verified_without_django_or_other_secrets(repository, kube, monkeypatch):
    repository.declare(files := repository.files(), document("Cluster", "lab", kubeconfig_file="not-in-git"))
    saved = repository.declarations / "all.yaml"
    saved.write_text(saved.read_text(), encoding="utf-8-sig", newline="\r\n")
    listed = json.dumps({"apiVersion": "v1", "kind": "List", "items": repository.grant(files)}, indent=1)
    monkeypatch.delenv("KUBECONFIG")
    options = ["-f", saved, "--kubeconfig", kube.admin_kubeconfig, "--context", "sandbox"]
    command = [sys.executable, "-c", ALONE, "verify-grant", "-", *options]
    assert b"is justified" in subprocess.check_output(command, input=listed.replace("\n", "\r\n").encode("utf-16"))


def test_a_folder_is_verified_whole(repository, tmp_path):
    (tmp_path / "other").mkdir()
    other, folder = Repository(tmp_path / "other"), tmp_path / "grants"
    for each in (repository, other):
        each.declare(source={"bundle": each.name})
        bundle = document("Bundle", each.name, path=str(each.stored(each.files())))
        (each.declarations / "bundle.yaml").write_text(write_documents([bundle]))
        write_grants(each.grant(each.files()), folder)
    command = ["verify-grant", folder, "-f", repository.declarations]
    assert f"extension {other.name}, which is not declared" in leastwise(*command, code=3).output
    assert other.name not in leastwise(*command, "--name", repository.name).output
    assert leastwise(*command, "-f", other.declarations).output.count("is justified") == 2

    (folder / "unlisted.yaml").write_text("kind: Secret")
    assert "does not list unlisted.yaml" in leastwise(*command, code=1).output
    with (folder / "kustomization.yaml").open("a") as index:
        index.write("patches: [{path: unlisted.yaml}]\n")
    assert "must only list files" in leastwise(*command, code=1).output


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"lockd": True}, "spec.lockd: Unknown field. Did you mean locked?"),
        ({"locked": "perhaps"}, "spec.locked must be true or false"),
        ({"namespace": None}, "spec.namespace is missing"),
        ({"source": {"image": "a", "git": "b"}}, "spec.source: Give exactly one of"),
        ({"uninstall": "all"}, "spec.uninstall: Must be one of"),
        ({"config": {"nonsense": 1}}, "config"),
        ({"locked": False}, "spec.locked: must be true"),
    ],
)
def test_a_faulty_declaration_says_where_and_why(repository, fields, cause):
    account = document("ServiceAccount", "installer", {"namespace": repository.name}, requires_lock=True)
    repository.declare(files := repository.files(), account, **fields)
    assert f"all.yaml, document 1: {cause}" in repository.verify(repository.grant(files), code=1)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda grant: [], "holds no grant"),
        (lambda grant: [*grant, grant[0]], "more than once"),
        (lambda grant: [*grant, {"kind": "Role"}], "apiVersion is missing"),
        (lambda grant: [each | {"rules": [{"verbs": "*"}]} for each in grant], "rules[0].verbs must be a list"),
    ],
)
def test_a_faulty_grant_says_where_and_why(repository, change, cause):
    repository.declare(files := repository.files())
    said = repository.verify(change(repository.grant(files)), code=1)
    assert "grant.yaml" in said
    assert cause in said


def test_a_cluster_out_of_reach_is_no_verdict(repository):
    repository.declare(files := repository.files())
    assert "could not reach the cluster" in repository.verify(repository.grant(files), "--context=absent", code=6)
