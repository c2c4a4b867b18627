"""`leastwise import helm`, on releases that the real Helm made."""

import base64
import gzip
import json
import stat
import uuid

import pytest

from extensions.bundles.files import read_path
from extensions.manifests.yaml import read_documents
from extensions.models import Extension
from tests.adoption.helm import helm, install, write_chart
from tests.adoption.support import adopted, assert_quiet, blocked, shell
from tests.cli import running
from tests.gitops.conftest import leastwise  # noqa: F401
from tests.support import until
from tests.support.chart_repositories import chart_repository, private_authority, push_chart
from tests.support.charts import chart_files
from tests.support.registry import serving

PASSWORD = "correct horse battery"
VALUES = {
    "replicas": 2,
    "labels": {"spare": None, "release": "010", "public": "yes"},
    "auth": {"password": PASSWORD, "existingSecret": "logins"},
}
SMALL = {
    "Chart.yaml": "{apiVersion: v2, name: shop, version: 1.2.0}",
    "templates/all.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop}, data: {level: info}}",
}


@pytest.fixture
def namespace():
    return f"shop-{uuid.uuid4().hex[:8]}"


@pytest.fixture
def imported(kube, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    return lambda namespace, *options, code=0: running.leastwise(
        "import", "helm", "shop", "-n", namespace, "--kubeconfig", kube.admin_kubeconfig, *options, code=code
    )


def declared(result):
    return {document["kind"]: document for document in read_documents(result.stdout, "the declaration")}


def rewrite_record(kube, namespace, change):
    """For what only a plugin or a crash would have Helm store."""
    name = "sh.helm.release.v1.shop.v1"
    stored = kube.get("v1", "Secret", name, namespace)["data"]["release"]
    change(record := json.loads(gzip.decompress(base64.b64decode(base64.b64decode(stored)))))
    stored = base64.b64encode(base64.b64encode(gzip.compress(json.dumps(record).encode()))).decode()
    kube.patch("v1", "Secret", name, namespace, {"data": {"release": stored}})


def what_runs(kube, namespace):
    secrets = [item for item in kube.list("v1", "Secret", namespace) if item["metadata"]["name"].startswith("shop-")]
    webhooks = kube.get("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", namespace)["webhooks"]
    workload = kube.get("apps/v1", "Deployment", "shop", namespace)
    return {
        "secrets": {item["metadata"]["name"]: (item["metadata"]["uid"], item["data"]) for item in secrets},
        "webhooks": webhooks,
        "workload": (workload["metadata"]["uid"], workload["spec"]),
        "replica sets": [item["metadata"]["uid"] for item in kube.list("apps/v1", "ReplicaSet", namespace)],
    }


def test_adopting_a_release_restarts_no_pod_and_replaces_no_secret(operator, kube, tmp_path, imported, leastwise):  # noqa: F811
    namespace = operator.namespace
    install(kube, tmp_path, namespace, VALUES)
    until(lambda: kube.list("apps/v1", "ReplicaSet", namespace), "the ReplicaSet")
    before = what_runs(kube, namespace)
    assert len(before["secrets"]) == 3
    kube.delete("v1", "ConfigMap", "before-install", namespace)

    result = imported(namespace, "--name", operator.name, "--to", "out")
    assert (result.stdout, "Warning" in result.stderr) == ("", False)
    leastwise(operator.administrator, "apply", "-f", tmp_path / "out")
    operator.id = Extension.objects.get().pk
    operator.account = operator.extension.service_account
    operator.approve().grant()
    assert f"managed by Helm ({namespace}/shop)" in blocked(operator).message
    adopted(operator)

    assert what_runs(kube, namespace) == before
    assert operator.get("ConfigMap", "before-upgrade")
    assert not operator.get("ConfigMap", "before-install")
    shell(kube, tmp_path, result.stderr.splitlines()[-1])
    assert helm(kube, tmp_path, "list", "-q", "-n", namespace) == ""
    assert_quiet(operator)

    operator.change(values={"replicas": 3})
    operator.approve().reach("Ready")
    after = what_runs(kube, namespace)
    assert after["workload"][1] == before["workload"][1] | {"replicas": 3}
    assert after | {"workload": None} == before | {"workload": None}


def test_the_values_keep_their_types_and_the_secrets_are_apart(kube, tmp_path, namespace, imported):
    install(kube, tmp_path, namespace, VALUES | {"size": 12345678, "ratio": 1.5})
    install(kube, tmp_path, namespace, {}, "--reuse-values")  # which copies the values into the stored chart
    result = imported(namespace)
    spec = declared(result)["Extension"]["spec"]
    expected = VALUES | {"size": 12345678, "ratio": 1.5, "auth": {"existingSecret": "logins"}}
    assert json.dumps(spec["values"], sort_keys=True) == json.dumps(expected, sort_keys=True)
    assert "release_name" not in spec
    file = tmp_path / "shop.secret-values.yaml"
    assert spec["secret_values_file"] == str(file)
    assert read_documents(file.read_bytes(), "it") == [{"auth": {"password": PASSWORD}}]
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert PASSWORD not in result.output + str(read_path(tmp_path / "shop.chart.tgz"))

    file.write_text("another: release")
    assert "--force replaces it" in imported(namespace, code=1).stderr
    assert file.read_text() == "another: release"
    imported(namespace, "--force")
    assert PASSWORD in file.read_text()


def test_two_imports_that_share_a_namespace_are_applied_together(
    kube,
    tmp_path,
    namespace,
    imported,
    leastwise,  # noqa: F811
    administrator,
    cluster,
):
    install(kube, tmp_path, namespace, {}, files=SMALL)
    for name in ("first", "second"):
        imported(namespace, "--name", name, "--to", "out")
    leastwise(administrator, "apply", "-f", "out")
    assert sorted(Extension.objects.values_list("name", flat=True)) == ["first", "second"]


def test_a_chart_with_subcharts_must_be_given(kube, tmp_path, namespace, imported):
    elsewhere = "{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Namespace }}, namespace: default}}"
    subchart = {"Chart.yaml": "{apiVersion: v2, name: cache, version: 1.0.0}", "templates/all.yaml": elsewhere}
    install(kube, tmp_path, namespace, {}, files=SMALL | {f"charts/cache/{k}": v for k, v in subchart.items()})
    assert "subcharts of shop: cache. Pass --repository URL, or --chart" in imported(namespace, code=1).stderr

    result = imported(namespace, "--chart", "chart")
    documents = read_documents(result.stdout, "the declaration")
    assert [each["metadata"]["name"] for each in documents[:2]] == [namespace, "default"]
    assert declared(result)["Bundle"]["spec"] == {"path": str(tmp_path / "chart")}
    assert "Warning" not in result.stderr

    write_chart(tmp_path / "newer", SMALL | {"Chart.yaml": "{apiVersion: v2, name: shop, version: 2.0.0}"})
    warnings = imported(namespace, "--chart", "newer").stderr
    assert "The chart is shop 2.0.0, and the release runs shop 1.2.0" in warnings
    assert f"ConfigMap default/{namespace} is only in the release" in warnings


def test_a_repository_is_pinned_to_the_version_that_runs(kube, tmp_path, namespace, imported):
    install(kube, tmp_path, namespace, {}, files=SMALL)
    files = read_path(tmp_path / "chart")
    with chart_repository() as repository:
        repository.publish(files, chart_files(name="shop", version="2.0.0"))
        result = imported(namespace, "--repository", f"{repository.url}/", "--name", "store")
        spec = declared(result)["Extension"]["spec"]
        assert spec["source"] == {"chart": "shop", "repository": repository.url, "version": "1.2.0"}
        assert (spec["release_name"], "Warning" in result.stderr) == ("shop", False)
        assert not list(tmp_path.glob("store*"))

        repository.withdraw("shop", "1.2.0")
        assert "could not be compared" in imported(namespace, "--repository", repository.url).stderr


def test_a_chart_in_an_oci_registry_is_compared_with_the_release(
    kube, tmp_path, namespace, imported, registry, monkeypatch
):
    install(kube, tmp_path, namespace, {}, files=SMALL)
    push_chart(registry, read_path(tmp_path / "chart"), namespace)
    tls, authority = private_authority()
    (tmp_path / "authority.pem").write_text(authority)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    with serving(lambda request: request.answer(*request.fetch(registry.host)), tls) as host:
        result = imported(namespace, "--repository", url := f"oci://{host}/{namespace}")
    assert declared(result)["Extension"]["spec"]["source"] == {"chart": "shop", "repository": url, "version": "1.2.0"}
    assert "Warning" not in result.stderr


@pytest.mark.parametrize(
    ("url", "cause"),
    [("https://charts.test/index.yaml", "not that of a file"), ("https://charts.test/?token=hunter2", "no ? or #")],
)
def test_a_repository_that_the_server_would_refuse_is_refused(namespace, imported, url, cause):
    said = imported(namespace, "--repository", url, code=2).stderr
    assert (cause in said, "hunter2" in said) == (True, False)


def test_a_declaration_that_leastwise_would_refuse_is_warned_of(kube, tmp_path, namespace, imported):
    labelled = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, labels: {pin: {{ .Values.password }} }}}"
    install(kube, tmp_path, namespace, {"password": "hunter2hunter2"}, files=SMALL | {"templates/all.yaml": labelled})
    warnings = imported(namespace).stderr
    assert "Warning: Leastwise refuses this declaration" in warnings
    assert "A secret value reaches metadata.labels.pin of a ConfigMap" in warnings
    assert "hunter2" not in warnings


def test_a_release_that_failed_or_was_post_rendered_is_warned_of(kube, tmp_path, namespace, imported):
    def change(record):
        record["info"]["status"] = "failed"
        record["manifest"] = record["manifest"].replace("level: info", "level: debug")

    install(kube, tmp_path, namespace, {}, files=SMALL)
    rewrite_record(kube, namespace, change)
    warnings = imported(namespace).stderr
    assert "is failed, not deployed" in warnings
    assert "post-rendered" in warnings
    assert "ConfigMap shop differs in /data/level" in warnings


def test_a_release_that_is_not_there_writes_nothing(tmp_path, namespace, imported, capfd):
    assert "Helm could not read the release" in imported(namespace, "--to", "out", code=1).stderr
    assert "release: not found" in capfd.readouterr().err
    assert not (tmp_path / "out").exists()
    assert "hunter2" not in imported(namespace, "--repository", "https://me:hunter2@example.com", code=2).output
