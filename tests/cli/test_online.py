"""The online commands against the whole product."""

import csv
import io
import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from controlplane.cli.kinds import KINDS
from controlplane.cli.logins import login_file
from controlplane.local.sandbox.cluster import KUBERNETES
from extensions.manifests.yaml import read_documents
from tests.cli.running import completions, leastwise
from tests.support import until
from tests.support.bundles import bundle_files, config_map, crd, plain_files, rule, write_folder
from tests.support.bundles import csv as operator
from tests.support.chart_repositories import chart_repository
from tests.support.charts import chart_files, job
from tests.support.product import user_environment

WEEK = Path(__file__).parents[2] / "examples/week.sh"
SANDBOX = "clusters/sandbox/"
MAY_BE_EMPTY = (
    "drift",
    "hooks",
    "sinks",
    "freezes",
    "surveys",
    "sign-offs",
    "approvals",
    "chart-repositories",
    "charts",
    "audit-tokens",
    "extension-sets",
    "git-folders",
)
CREDENTIAL = {"name": "typed", "plain_http": ["registry.example"]}


@pytest.fixture(autouse=True)
def logged_in(no_login, product):
    leastwise("login", "--data-dir", product.data_dir)


def fetched(*arguments):
    return json.loads(leastwise(*arguments, "-o", "json").stdout)


def register(product, name):
    product.client.call("POST", f"{SANDBOX}namespaces/", {"name": name})
    product.client.call("POST", f"{SANDBOX}service-accounts/", {"namespace": name, "name": "installer"})


def declare(product, name, files, folder):
    digest = leastwise("upload", write_folder(files, folder)).stdout.strip()
    declaration = {"namespace": name, "service_account": "installer", "source": {"bundle": digest}}
    product.client.call("PUT", f"{SANDBOX}extensions/{name}/", declaration)


def grant(product, name):
    for manifest in read_documents(leastwise("get", "grant", name).stdout, "the grant"):
        product.kube.apply(manifest)


def typed(version, *rules):
    definition = crd(group="typed.example.com")
    return bundle_files(operator(version, rules=list(rules), cluster_rules=[]), package="typed", crds=[definition])


def is_typed_operator(reader):
    return (reader["kind"], reader["service_account"]) == ("Operator", "typed/installer")


def test_the_week_runs_as_a_shell_script(product):
    path = os.pathsep.join([str(Path(sys.executable).parent), str(KUBERNETES.path("kubectl").parent), os.defpath])
    environment = user_environment() | {"PATH": path}
    week = subprocess.run(
        [WEEK, product.data_dir], env=environment, capture_output=True, text=True, timeout=600, check=False
    )
    assert week.returncode == 0, week.stdout + week.stderr
    assert "sandbox/ledger is Ready at 1.1.0." in week.stdout
    assert '"registry.example/indexer:1.0.0" -> "registry.example/indexer:hotfix"' in week.stdout
    assert "It signs with a key from a Secret." in week.stdout
    assert "kind: Team" in week.stdout
    assert not product.kube.get("apps/v1", "Deployment", "ledger-operator", "ledger")
    assert fetched("get", "extension", "greeter")["status"]["state"] == "Ready"


def test_login_keeps_only_a_token_that_works_and_keeps_it_private(product):
    leastwise("logout")
    assert "does not accept the token" in leastwise("login", product.url, input="wrong", code=1).stderr
    assert not login_file().exists()
    assert product.token not in leastwise("login", product.url, input=f"\ufeff{product.token}\r\n").output
    assert stat.S_IMODE(login_file().stat().st_mode) == 0o600
    assert "sandbox" in leastwise("get", "clusters").stdout


def test_every_kind_is_listed_with_columns_that_its_rows_have(product, tmp_path):
    for path, body in (("teams/", {"name": "typists/night"}), ("registry-credentials/", CREDENTIAL)):
        product.client.call("POST", path, body)
    leastwise("upload", write_folder(plain_files(config_map("listed")), tmp_path / "bundle"))
    owners = {"extensions": ["greeter"], "service-accounts": ["greeter/installer"], "": []}
    for kind in (kind for kind in KINDS.values() if kind.owner in owners):
        arguments = ("get", kind.plural, *owners[kind.owner])
        rows = fetched(*arguments, "--limit", 1)
        assert rows or kind.plural in MAY_BE_EMPTY, kind.plural
        paths = [column for column in kind.columns.values() if isinstance(column, str)]
        assert not [path for row in rows for path in paths if path.split(".")[0] not in row]
        assert len(leastwise(*arguments, "--limit", 1).stdout.splitlines()) == 2 * len(rows)

    assert "Package count:" in leastwise("describe", "catalog", "examples").stdout
    assert "greeter.v1.1.0" in leastwise("describe", "package", "greeter").stdout
    assert completions("leastwise describe gre") == ["greeter"]
    assert "Did you mean greeter?" in leastwise("describe", "greter", code=1).stderr
    leastwise("delete", "team", "typists/night", "--yes")
    leastwise("delete", "registry-credential", "typed", "--yes")
    assert product.api("GET", "registry-credentials/typed/")[0] == 404


def test_the_grants_that_a_cluster_waits_for_come_as_one_document():
    whole, rbac = fetched("get", "grant", "snapshots"), fetched("get", "grant", "snapshots", "--rbac-only")
    assert "Namespace" in {item["kind"] for item in whole["items"]} - {item["kind"] for item in rbac["items"]}
    pending = fetched("get", "grant")["items"]
    assert [item for item in whole["items"] if item not in pending] == []
    assert "leastwise get grant snapshots" in leastwise("describe", "snapshots").stdout
    leastwise("wait", "snapshots", "--keep-waiting", "--timeout", "1s", code=4)


def test_grants_are_written_to_a_folder_and_an_overlay_is_uploaded_with_its_base(tmp_path):
    leastwise("get", "grant", "--output-dir", tmp_path / "base")
    written = leastwise("get", "grant", "snapshots", "--output-dir", tmp_path / "base").stdout
    assert str(tmp_path / "base/extensions/snapshots.yaml") in written.splitlines()
    (tmp_path / "overlay").mkdir()
    (tmp_path / "overlay/kustomization.yaml").write_text("resources: [../base]")
    assert fetched("upload", tmp_path / "overlay")["format"] == "kustomize"


def test_an_extension_is_decided_about_held_back_and_removed(product, tmp_path):
    register(product, "typed")
    declare(product, "typed", typed("1.0.0", rule("configmaps")), tmp_path / "1")
    assert "NeedsPermissions" in leastwise("wait", "typed", code=5).stderr
    grant(product, "typed")
    leastwise("wait", "typed", "--version", "1.0.0")
    assert "no earlier revision" in leastwise("rollback", "typed", "--yes", code=1).stderr

    declare(product, "typed", typed("2.0.0", rule("secrets")), tmp_path / "2")
    assert "secrets" in leastwise("approve", "typed", code=2).stderr
    assert "Revision 2 waits for approval" in leastwise("describe", "typed").stdout
    assert [row["extension"] for row in fetched("get", "approvals", "--package", "typed")] == ["typed"]
    assert "secrets" in leastwise("get", "risks", "typed").stdout.lower()
    leastwise("reject", "typed", "--note", "Not today.")
    leastwise("wait", "typed", code=5)
    leastwise("approve", "typed", "--revision", 2, "--digest", "another", "--yes", code=1)
    leastwise("approve", "typed", "--revision", 2, "--yes")
    leastwise("wait", "typed", "--for", "NeedsPermissions")
    grant(product, "typed")
    leastwise("wait", "typed", "--version", "2.0.0")
    until(lambda: any(map(is_typed_operator, fetched("get", "secret-readers", "typed"))), "it among the readers")

    assert "Revision 1 " in leastwise("rollback", "typed", "--yes").stdout
    assert fetched("get", "ext", "typed")["status"]["pinned_revision"] == 1
    leastwise("release", "typed")
    assert fetched("get", "ext", "typed")["status"]["pinned_revision"] is None
    leastwise("pause", "typed")
    assert "Paused" in leastwise("wait", "typed", code=5).stderr
    leastwise("resume", "typed")

    rejections = csv.DictReader(io.StringIO(leastwise("events", "typed", "--reason", "Rejected", "-o", "csv").stdout))
    assert ["Not today." in row["message"] for row in rejections] == [True]
    assert fetched("events", "typed", "--since", "1h")[0]["reason"] == "Created"

    assert "Deployment typed/widgets-operator" in leastwise("delete", "extension", "typed", code=2).stderr
    leastwise("delete", "extension", "typed", "--policy", "orphan", "--yes", "--wait")
    leastwise("wait", "typed", "--for", "deleted")
    assert product.kube.get("apps/v1", "Deployment", "widgets-operator", "typed")


def test_an_object_that_exists_is_adopted_after_its_changes_are_shown(product, tmp_path):
    register(product, "heir")
    product.kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "heir"}})
    product.kube.apply(config_map(namespace="heir", level="debug"))
    declare(product, "heir", plain_files(config_map(level="info")), tmp_path / "bundle")
    grant(product, "heir")
    leastwise("reconcile", "heir")
    leastwise("wait", "heir", "--for", "Blocked")
    assert '"debug" -> "info"' in leastwise("adopt", "heir", "--yes").stderr
    leastwise("wait", "heir")
    assert product.kube.get("v1", "ConfigMap", "settings", "heir")["data"] == {"level": "info"}


def test_a_failed_hook_is_described_retried_and_skipped(product, tmp_path):
    register(product, "hooked")
    doomed = job("migrate", "pre-install", waits=True, spec={"activeDeadlineSeconds": 1})
    reading = '{{ $_ := lookup "v1" "ConfigMap" .Release.Namespace "peer" }}'
    declare(product, "hooked", chart_files(doomed, config_map(), reading), tmp_path / "chart")
    product.client.call("PATCH", f"{SANDBOX}extensions/hooked/", {"secret_values": {"auth": {"pin": "open-sesame"}}})
    assert "does not wait for a hook" in leastwise("retry-hook", "hooked", code=1).stderr
    grant(product, "hooked")
    leastwise("wait", "hooked", "--for", "Blocked", "--keep-waiting", "--timeout", "60s")
    assert "retry the hook" in leastwise("wait", "hooked", code=5).stderr
    described = leastwise("describe", "hooked").stdout
    for expected in ("leastwise retry-hook hooked", "auth.pin", "ConfigMap hooked/peer", "Job hooked/migrate   Failed"):
        assert expected in described
    assert "open-sesame" not in described

    assert "pre-install hook Job hooked/migrate will run again" in leastwise("retry-hook", "hooked").stdout
    until(
        lambda: [(row["state"], row["attempt"]) for row in fetched("get", "hooks", "hooked")] == [("Failed", 2)], "it"
    )
    leastwise("skip-hook", "hooked", "--hook", 0, "--note", "Not that one.", code=1)
    leastwise("skip-hook", "hooked", "--note", "There is no data yet.")
    leastwise("wait", "hooked")
    assert "There is no data yet." in leastwise("get", "hooks", "hooked").stdout
    leastwise("delete", "extension", "hooked", "--policy", "orphan", "--yes", "--wait")


def test_a_chart_repository_is_searched_refreshed_and_deleted(product):
    def found(*options):
        return [(row["name"], row["version"]) for row in fetched("get", "charts", "--repository", "shop", *options)]

    with chart_repository(tls=True) as repository:
        repository.publish(chart_files(), chart_files(name="gadgets"))
        product.client.call("POST", "registry-credentials/", {"name": "shop", "authority": repository.authority})
        product.client.call("POST", "chart-repositories/", {"name": "shop", "url": repository.url})
        assert until(lambda: found("--search", "gadgets"), "the charts") == [("gadgets", "1.0.0")]
        repository.publish(chart_files(version="1.1.0"))
        leastwise("refresh", "chart-repository", "shop")
        until(lambda: found("widgets") == [("widgets", "1.1.0")], "the new version")
    assert "The widgets chart" in leastwise("get", "charts", "widgets").stdout
    assert leastwise("get", "chart-repository", "shop").stdout.splitlines()[1].split()[4] == "2"
    assert "The chart-repository shop is deleted." in leastwise("delete", "chart-repository", "shop", "--yes").stdout
    leastwise("delete", "registry-credential", "shop", "--yes")
    assert not found()


def test_a_finding_is_waived_by_the_id_that_describe_shows(product, tmp_path):
    register(product, "needy")
    required = {"required": [{"name": "absents.needy.example.com", "version": "v1", "kind": "Absent"}]}
    files = bundle_files(operator(customresourcedefinitions=required), package="needy", crds=[])
    declare(product, "needy", files, tmp_path / "bundle")
    [finding] = until(lambda: [row for rev in fetched("get", "revisions", "needy") for row in rev["findings"]], "it")
    assert f"{finding['id']} (blocks)" in leastwise("describe", "needy").stdout
    leastwise("waive", "needy", finding["id"], "--note", "It comes later.")
    assert f"{finding['id']} (waived by admin)" in leastwise("describe", "needy").stdout
    leastwise("delete", "extension", "needy", "--policy", "orphan", "--yes", "--wait")


def test_lifting_a_clusters_freeze_says_that_the_overall_one_remains():
    try:
        leastwise("freeze", "--all")
        leastwise("freeze", "--cluster", "sandbox", "--note", "Audit week.")
        assert "Audit week." in leastwise("get", "freezes").stdout
        assert "every cluster remains" in leastwise("unfreeze", "--cluster", "sandbox").stdout
    finally:
        leastwise("unfreeze", "--all")
    assert fetched("get", "freezes") == []
    leastwise("wait", "greeter")
    leastwise("wait", "snapshots", "--for", "NeedsPermissions")


def test_the_revisions_of_a_package_are_approved_together(product, tmp_path):
    names = ("twin-a", "twin-b")
    files = bundle_files(operator(cluster_rules=[]), package="twins", crds=[])
    source = {"bundle": leastwise("upload", write_folder(files, tmp_path / "bundle")).stdout.strip()}
    for name in names:
        register(product, name)
        declaration = {"namespace": name, "service_account": "installer", "source": source, "approval": "always"}
        product.client.call("PUT", f"{SANDBOX}extensions/{name}/", declaration)
        leastwise("wait", name, "--for", "NeedsApproval")
    assert leastwise("approve", "--package", "twins", "--yes").stdout.count("is approved") == 2
    assert "No revision" in leastwise("approve", "--package", "twins", "--yes", code=1).stderr
    for name in names:
        leastwise("delete", "extension", name, "--policy", "orphan", "--yes", "--wait")


def test_an_account_is_surveyed_and_signed_off():
    leastwise("survey", "greeter/installer")
    until(lambda: fetched("get", "surveys", "greeter/installer"), "a survey")
    assert "configmaps" in leastwise("sign-off", "greeter/installer", code=2).stderr
    leastwise("sign-off", "greeter/installer", "--note", "As granted.", "--yes")
    assert "As granted." in leastwise("get", "sign-offs", "greeter/installer").stdout
    assert "greeter/installer" in leastwise("get", "reviews").stdout
    assert "greeter/installer" not in leastwise("get", "reviews", "--due").stdout
    assert [row["declared"] for row in fetched("get", "modes", "greeter")].count(True) == 1
    assert "No replacement" in leastwise("accept", "greeter/installer", code=1).stderr


def test_a_token_and_a_password_are_made_without_being_typed_as_arguments(product):
    product.client.call("POST", "users/", {"username": "typist"})
    assert "too short" in leastwise("set-password", "typist", input="a1\n", code=1).stderr
    leastwise("set-password", "typist", input="a long and unusual phrase\n")
    leastwise("delete", "user", "typist", "--yes")
    leastwise("refresh", "examples")
    token = leastwise("create-token", "pipeline", "--read-only").stdout
    assert "as admin" in leastwise("login", product.url, input=token).stdout
    assert "read-only" in leastwise("refresh", "examples", code=1).stderr
