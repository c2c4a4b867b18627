import base64
import hashlib

import pytest

from extensions.actions.extensions import patch_extension
from extensions.bundles.model import RenderOptions
from extensions.bundles.postrender.pipeline import post_render
from extensions.manifests.values import merge_patch
from extensions.manifests.yaml import read_documents
from extensions.models import Extension, ServiceAccount
from tests.gitops.support import document, text
from tests.support.bundles import deployment, manifest

RELEASE = """
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: widgets, namespace: flux-system, uid: 1234}
spec:
  interval: 10m
  targetNamespace: ops
  serviceAccountName: deployer
  timeout: 5m30s
  suspend: false
  install: {createNamespace: true, crds: CreateReplace}
  chart:
    spec:
      chart: widgets
      version: 1.10
      sourceRef: {kind: HelmRepository, name: shop}
  driftDetection:
    mode: warn
    ignore: [{paths: [/spec/replicas], target: {kind: Deployment, version: v1}}]
  values: {replicas: 2, tag: "1.10", debug: false, limits: null}
status: {conditions: []}
"""
REPOSITORY = """
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: shop, namespace: flux-system}
spec: {url: "https://charts.example.com/"}
"""
BY_REFERENCE = {"chart": None, "chartRef": {"kind": "OCIRepository", "name": "shop"}}
FROM_GIT = {"chart": {"spec": {"chart": "./charts/widgets", "sourceRef": {"kind": "GitRepository"}}}}
OCI, GIT = "oci://registry.example.com/charts", "https://git.example.com/charts.git"


def release(**spec):
    """A null takes a field away."""
    plain = {"chart": {"spec": {"chart": "widgets", "sourceRef": {"kind": "HelmRepository", "name": "shop"}}}}
    return manifest("helm.toolkit.fluxcd.io/v2", "HelmRelease", "widgets", "ops", spec=merge_patch(plain, spec))


def source(kind="HelmRepository", **spec):
    urls = {"HelmRepository": "https://charts.example.com", "OCIRepository": f"{OCI}/widgets", "GitRepository": GIT}
    return manifest("source.toolkit.fluxcd.io/v1", kind, "shop", "ops", spec={"url": urls[kind], **spec})


def holder(kind, name, **data):
    data = {key.replace("_", "."): value for key, value in data.items()}
    if kind == "Secret":
        data = {key: base64.b64encode(value.encode()).decode() for key, value in data.items()}
    return manifest("v1", kind, name, "ops", data=data)


def kustomized(**kustomize):
    return {"postRenderers": [{"kustomize": kustomize}]}


@pytest.fixture
def apply(leastwise, administrator):
    leastwise(administrator, "apply", "-f", "-", stdin=text(document("Cluster", "lab")))
    return lambda *documents, status=0: leastwise(
        administrator, "apply", "-f", "-", stdin=text(*documents), status=status
    )


def test_a_helm_release_is_taken_unchanged_with_its_repository_in_another_file(
    apply, leastwise, administrator, tmp_path
):
    (tmp_path / "release.yaml").write_text(RELEASE)
    (tmp_path / "sources.yaml").write_text(REPOSITORY)
    assert "+ Extension lab/widgets" in leastwise(administrator, "diff", "-f", tmp_path, status=3).stdout
    result = leastwise(administrator, "apply", "-f", tmp_path)
    assert result.stderr == "Warning: Extension lab/widgets: Without effect here: spec.interval.\n"

    row = Extension.objects.get()
    assert (row.namespace, row.release_name, row.progress_deadline_minutes) == ("ops", "ops-widgets", 6)
    assert (row.service_account.namespace, row.service_account.name) == ("flux-system", "deployer")
    assert row.source == {"chart": "widgets", "repository": "https://charts.example.com", "version": "1.10"}
    assert row.values == {"replicas": 2, "tag": "1.10", "debug": False, "limits": None}
    assert (row.drift["repair"], row.drift["ignore"]) == (False, [{"kind": "Deployment", "paths": ["/spec/replicas"]}])
    leastwise(administrator, "diff", "-f", tmp_path)


def test_settings_that_flux_lacks_survive_the_next_run(apply, administrator):
    apply(source(), release(releaseName="other", values={"a": 1}))
    ServiceAccount.objects.update(requires_second_person=True)
    patch_extension(administrator, Extension.objects.get(), {"approval": "always", "secret_values": {"pin": "1234"}})
    apply(source(), release())
    row = Extension.objects.get()
    assert (row.approval, row.secret_values, row.release_name, row.values) == ("always", {"pin": "1234"}, "", {})
    assert ServiceAccount.objects.get().requires_second_person


def test_a_long_release_name_is_shortened_as_flux_does(apply):
    whole = f"{'n' * 50}-widgets"
    apply(source(), release(targetNamespace="n" * 50))
    assert Extension.objects.get().release_name == f"{'n' * 40}-{hashlib.sha256(whole.encode()).hexdigest()[:12]}"


def test_each_kind_of_source_has_its_counterpart(apply):
    chart, folder = {"chart": "widgets", "repository": OCI}, {"git": GIT, "path": "charts/widgets"}
    template = release()["spec"]["chart"]["spec"] | {"version": "2.x"}
    helm_chart = manifest("source.toolkit.fluxcd.io/v1", "HelmChart", "shop", "ops", spec=template)
    cases = [
        ({}, [source(type="oci", url=OCI)], chart | {"version": "*"}),
        (BY_REFERENCE, [source("OCIRepository", ref={"semver": ">=1.2", "tag": "x"})], chart | {"version": ">=1.2"}),
        (BY_REFERENCE, [source("OCIRepository", ref={"tag": "1.2.3_4"})], chart | {"version": "1.2.3+4"}),
        (
            merge_patch(BY_REFERENCE, {"chartRef": {"kind": "HelmChart"}}),
            [helm_chart, source(type="oci", url=OCI)],
            chart | {"version": "2.x"},
        ),
        (FROM_GIT, [source("GitRepository")], folder | {"ref": "refs/heads/master"}),
        (FROM_GIT, [source("GitRepository", ref={"branch": "main", "commit": "a" * 40})], folder | {"ref": "a" * 40}),
    ]
    for spec, sources, expected in cases:
        apply(release(**spec), *sources)
        assert Extension.objects.get().source == expected


def test_values_are_merged_in_the_order_of_flux_and_a_secrets_are_sealed(apply):
    documents = [
        source(),
        holder("ConfigMap", "base", values_yaml="db: {host: a, port: 1}\nusers: [{name: ann}]\nlevel: 1", size="3"),
        holder("Secret", "login", values_yaml="db: {password: hunter2, host: b}\nlevel: 2", token="007", raw="a,b"),
        release(
            values={"level": 3, "size": 1},
            valuesFrom=[
                {"kind": "ConfigMap", "name": "base"},
                {"kind": "ConfigMap", "name": "base", "valuesKey": "size", "targetPath": "size"},
                {"kind": "Secret", "name": "login"},
                {"kind": "Secret", "name": "login", "valuesKey": "token", "targetPath": "users[0].token"},
                {"kind": "Secret", "name": "login", "valuesKey": "raw", "targetPath": r"a\.ini", "literal": True},
            ],
        ),
    ]
    assert "hunter2" not in apply(*documents).output
    row = Extension.objects.get()
    assert row.values == {"db": {"port": 1}, "level": 3, "size": 3}
    users = [{"name": "ann", "token": "007"}]
    assert row.secret_values == {"db": {"password": "hunter2", "host": "b"}, "users": users, "a.ini": "a,b"}
    assert "0 created, 0 updated, 1 unchanged" in apply(*documents).stdout

    apply(
        source(), holder("Secret", "login", values_yaml=""), release(valuesFrom=[{"kind": "Secret", "name": "login"}])
    )
    assert Extension.objects.get().secret_values == {}


def test_a_later_file_overrides_a_target_path_and_inline_values_then_override_both(apply):
    targets = [{"kind": "Secret", "name": "one", "valuesKey": "n", "targetPath": path} for path in ("a", "b", "c.d")]
    later = holder("ConfigMap", "later", values_yaml="{a: 2, b: 2, c: {e: 2}}")
    spec = {"valuesFrom": [*targets, {"kind": "ConfigMap", "name": "later"}], "values": {"b": 3, "c": {"d": 3}}}
    apply(source(), holder("Secret", "one", n="1"), later, release(**spec))
    row = Extension.objects.get()
    assert (row.values, row.secret_values) == ({"a": 2, "b": 3, "c": {"e": 2}}, {"c": {"d": 1}})


def test_kept_secret_values_that_override_values_are_named(apply, leastwise, administrator):
    login = holder("Secret", "login", values_yaml="db: {host: old, password: hunter2}")
    apply(source(), login, release(valuesFrom=[{"kind": "Secret", "name": "login"}]))
    warning, moved = "override these values: db.host. ", [source(), release(values={"db": {"host": "new", "port": 1}})]
    assert warning in leastwise(administrator, "diff", "-f", "-", stdin=text(*moved), status=3).stderr
    assert warning in apply(*moved).stderr

    declared = Extension.objects.get().declaration()
    assert warning in apply(document("Extension", "widgets", declared)).stderr
    assert "override" not in apply(document("Extension", "widgets", declared | {"secret_values": None})).stderr


def test_a_setting_that_is_removed_returns_to_its_default(apply):
    apply(source(), release())
    defaults = Extension.objects.get().declaration()
    apply(source(), release(driftDetection={"mode": "disabled"}, timeout="1m"))
    assert "1 updated" in apply(source(), release()).stdout
    assert Extension.objects.get().declaration() == defaults


def test_post_renderers_and_common_metadata_change_the_objects_as_under_flux(apply):
    patches = [
        {"target": {"kind": "Deployment", "name": ".*"}, "patch": "- {op: add, path: /spec/replicas, value: 3}"},
        {
            "patch": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web},"
            " spec: {template: {spec: {tolerations: [{key: spot}]}}}}"
        },
    ]
    images = [{"name": "example.com/web", "newName": "mirror.example.com/web"}]
    apply(source(), release(**kustomized(patches=patches, images=images), commonMetadata={"labels": {"tier": "gold"}}))
    spec = deployment(containers=[{"name": "web", "image": "example.com/web:1"}])["spec"]
    workload = manifest("apps/v1", "Deployment", "web", "ops", spec=spec)
    workload["metadata"]["labels"] = {"tier": "tin"}
    [result] = post_render([workload], RenderOptions("widgets", "ops", config=Extension.objects.get().config), [])
    pod = result["spec"]["template"]
    assert (result["metadata"]["labels"], result["spec"]["replicas"]) == ({"tier": "gold"}, 3)
    assert pod["spec"]["tolerations"] == [{"key": "spot"}]
    assert pod["spec"]["containers"][0]["image"] == "mirror.example.com/web:1"
    assert "tier" not in pod["metadata"]["labels"]


def test_dependencies_and_the_remediation_of_upgrades_have_counterparts(apply):
    def declared(**spec):
        apply(source(), release(**spec))
        return Extension.objects.values_list("depends_on", "rollback_on_failure").get()

    needed = [{"name": "db", "namespace": "data"}, {"name": "cache"}]
    assert declared(dependsOn=needed, upgrade={"remediation": {"retries": 3}}) == (["cache", "db"], True)
    assert declared(upgrade={"remediation": {"retries": 3, "remediateLastFailure": False}}) == ([], False)
    assert declared(upgrade={"remediation": {"remediateLastFailure": True}}) == ([], True)
    assert declared() == ([], False)


def test_each_field_that_changes_nothing_installed_is_warned_of(apply):
    spec = {"test": {"enable": True}, "install": {"remediation": {"retries": 3}}}
    spare = merge_patch(source(), {"metadata": {"name": "spare"}})
    login = holder("Secret", "login", password="hunter2")
    warnings = apply(release(**spec, maxHistory=3), source(secretRef={"name": "login"}), login, spare).stderr
    for named in (
        "spec.test.enable is not honoured",
        "spec.install.remediation is not honoured",
        "Without effect here: spec.maxHistory.",
        "HelmRepository ops/shop: spec.secretRef is not honoured",
        "installs as widgets-installer",
        "no HelmRelease refers to it: HelmRepository ops/spare",
    ):
        assert named in warnings


def test_each_field_that_would_install_something_else_is_refused_at_once(apply):
    by_name = "{kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: web}]}}}}"
    patches = [{"patch": by_name}, {"patch": "[]", "target": {"name": "web-.*"}}]
    spec = kustomized(patches=patches, images=[{"name": "web", "newTag": "2"}]) | {
        "chart": {"spec": {"verify": {}, "valuesFiles": ["prod.yaml"]}},
        "kubeConfig": {"secretRef": {"name": "far"}},
        "suspend": True,
        "timeout": "soon",
        "install": {"disableHooks": True, "crds": "Skip"},
        "valuesFrom": [{"kind": "Secret", "name": "absent", "optional": True}],
        "driftDetection": {"ignore": [{"paths": ["/spec/replicas"]}]},
    }
    errors = apply(release(**spec), source(), status=1).stderr
    assert sorted(line.split("document 1: ")[1].partition(":")[0] for line in errors.splitlines()) == [
        "spec.chart.spec.valuesFiles",
        "spec.chart.spec.verify",
        "spec.driftDetection.ignore.0.target",
        "spec.install.crds",
        "spec.install.disableHooks",
        "spec.kubeConfig",
        "spec.postRenderers.0.kustomize.images.0.newTag",
        "spec.postRenderers.0.kustomize.patches.0.patch",
        "spec.postRenderers.0.kustomize.patches.1.target.name",
        "spec.suspend",
        "spec.timeout",
        "spec.valuesFrom.0",
    ]
    assert not Extension.objects.exists()


def test_what_is_missing_misplaced_or_malformed_is_named(apply):
    elsewhere = merge_patch(source(), {"metadata": {"namespace": "other"}})
    reading = release(valuesFrom=[{"kind": "Secret", "name": "login"}])
    login = holder("Secret", "login", values_yaml="hunter2")
    [older] = read_documents(RELEASE.replace("/v2", "/v1"), "it")
    cases = {
        "HelmRepository ops/shop is not among the documents": [release(), elsewhere],
        "only together with a HelmRelease": [source()],
        "Secret ops/login is taken only": [release(), source(), login],
        "is in both": [release(), source(), source(url="https://other.example.com")],
        "document 2: spec.verify: Signatures": [release(**BY_REFERENCE), source("OCIRepository", verify={})],
        "Give semver, or a version's tag": [release(**BY_REFERENCE), source("OCIRepository", ref={"tag": "latest"})],
        "spec.ref.semver": [release(**FROM_GIT), source("GitRepository", ref={"semver": "1.x"})],
        "Give one of chart and chartRef": [release(chart=None)],
        "Did you mean valuesFrom?": [release(valueFrom=[]), source()],
        "metadata.namespace": [merge_patch(release(), {"metadata": {"namespace": None}}), source()],
        "Must be helm.toolkit.fluxcd.io/v2 or": [older],
        "values.yaml of Secret ops/login": [reading, source(), login],
        "has no key values.yaml": [reading, source(), holder("Secret", "login", other="hunter2")],
        "is not base64": [reading, source(), login | {"data": {"values.yaml": "a: hunter2"}}],
        "Decrypt it first": [reading, source(), login | {"sops": {"mac": "x"}}],
        "Must be of the type": [release(valuesFrom=["login"], chartRef=[]) | {"metadata": []}],
    }
    for message, documents in cases.items():
        errors = apply(*documents, status=1).stderr
        assert message in errors
        assert "hunter2" not in errors
