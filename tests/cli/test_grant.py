import json

from click.testing import CliRunner

from controlplane.cli.offline import grant
from extensions.planning.grants import grant_for
from extensions.rbac.rules import permissions_of
from tests.cli.running import leastwise
from tests.support.bundles import bundle_files, config_map, csv, manifest, write_folder


def offline(folder, *options, namespace="ops"):
    arguments = [str(folder), "--namespace", namespace, "--service-account", "installer", "-o", "json", *options]
    return json.loads(CliRunner().invoke(grant, arguments, catch_exceptions=False).stdout)["items"]


def allowed(items):
    return {permission for item in items for permission in permissions_of(item.get("rules"))}


def test_writes_are_limited_by_name_and_crds_cannot_be_deleted(tmp_path):
    held = allowed(offline(write_folder(bundle_files(manifest("v1", "Secret", "key")), tmp_path)))
    assert {p.resource for p in held if p.verb in ("create", "patch", "delete") and p.name is None} == {"events"}
    assert {p.name for p in held if p.resource == "secrets"} == {"key"}
    assert not {p for p in held if p.verb == "delete" and p.resource == "customresourcedefinitions"}
    assert not {p.verb for p in held} & {"escalate", "bind", "impersonate", "*"}


def test_rbac_only_holds_nothing_whose_deletion_loses_data(tmp_path):
    kinds = {item["kind"] for item in offline(write_folder(bundle_files(), tmp_path), "--rbac-only")}
    assert kinds == {"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"}


def test_two_grants_in_one_folder_share_their_namespace_and_account(tmp_path):
    bundle, folder = write_folder(bundle_files(), tmp_path / "bundle"), tmp_path / "grants"
    for name in "ab":
        leastwise("grant", bundle, "-n", "ops", "--service-account", "it", "--name", name, "--output-dir", folder)
    assert {path.name for path in folder.glob("*/*")} == {"a.yaml", "b.yaml", "ops.yaml", "ops.it.yaml"}


def test_the_offline_grant_is_the_servers_during_an_upgrade(operator, cluster, tmp_path):
    old, new = operator.files(config_map("old")), operator.files(csv("2.0.0"), config_map("new"))
    operator.install(files=old).declare(files=new)
    options = ["--control-plane", cluster.identity, "--previous", str(write_folder(old, tmp_path / "old"))]
    printed = offline(write_folder(new, tmp_path / "new"), *options, namespace=operator.namespace)
    assert printed == grant_for(operator.run_pass())
