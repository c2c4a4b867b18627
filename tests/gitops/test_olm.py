import pytest

from extensions.actions.extensions import patch_extension
from extensions.models import Catalog, Extension, ServiceAccount, TargetNamespace
from tests.gitops.support import document, text

STDIN = ("apply", "-f", "-")
CATALOG = """
apiVersion: olm.operatorframework.io/v1
kind: ClusterCatalog
metadata: {name: shop, uid: 1234, labels: {olm.operatorframework.io/metadata.name: shop}}
spec:
  priority: -10
  availabilityMode: Available
  source: {type: Image, image: {ref: "registry.example.com/shop:1", pollIntervalMinutes: 10}}
status: {conditions: []}
"""
EXTENSION = """
apiVersion: olm.operatorframework.io/v1
kind: ClusterExtension
metadata: {name: widgets}
spec:
  namespace: widgets
  serviceAccount: {name: installer}
  config:
    configType: Inline
    inline:
      watchNamespace: 010
      deploymentConfig: {env: [{name: LEVEL, value: 1.10}]}
  source:
    sourceType: Catalog
    catalog:
      packageName: widgets
      version: 1.10
      channels: [stable]
      upgradeConstraintPolicy: SelfCertified
      selector: {matchLabels: {olm.operatorframework.io/metadata.name: shop}}
"""


@pytest.fixture
def apply(leastwise, administrator):
    leastwise(administrator, *STDIN, stdin=text(document("Cluster", "lab")))
    return lambda manifests, *options, status=0: leastwise(
        administrator, *STDIN, *options, stdin=manifests, status=status
    )


def test_olm_manifests_are_taken_unchanged(apply):
    assert not apply(f"{EXTENSION}---{CATALOG}").stderr
    assert (Catalog.objects.get().priority, Catalog.objects.get().poll_minutes) == (-10, 10)
    assert [namespace.name for namespace in TargetNamespace.objects.all()] == ["010", "widgets"]
    row = Extension.objects.get()
    assert (row.service_account.namespace, row.service_account.name) == ("widgets", "installer")
    assert row.watch_namespaces == ["010"]
    assert row.config == {"deploymentConfig": {"env": [{"name": "LEVEL", "value": "1.10"}]}}
    assert row.source == {
        "package": "widgets",
        "version": "1.10",
        "channels": ["stable"],
        "catalog": "shop",
        "upgrade_policy": "SelfCertified",
    }


def test_settings_that_olm_lacks_survive_the_next_run(apply, administrator):
    apply(EXTENSION)
    ServiceAccount.objects.update(requires_second_person=True)
    patch_extension(administrator, Extension.objects.get(), {"approval": "always"})
    assert "0 created, 0 updated, 1 unchanged" in apply(EXTENSION).stdout
    assert ServiceAccount.objects.get().requires_second_person


def test_with_several_clusters_one_must_be_chosen(apply, monkeypatch):
    apply(text(document("Cluster", "shop")))
    assert "with --cluster. You may see: lab, shop." in apply(EXTENSION, status=1).stderr
    assert "Extension shop/widgets created" in apply(EXTENSION, "--cluster", "shop").stdout
    monkeypatch.setenv("LEASTWISE_CLUSTER", "lab")
    assert "Extension lab/widgets created" in apply(EXTENSION).stdout


@pytest.mark.parametrize(
    ("manifest", "status", "message"),
    [
        (EXTENSION.replace("  serviceAccount: {name: installer}\n", ""), 0, "installs as widgets-installer"),
        (EXTENSION.replace("      channels: [stable]\n", ""), 0, "follows the default channel"),
        (EXTENSION + "  install: {preflight: {crdUpgradeSafety: {enforcement: None}}}", 0, "is not honoured"),
        (EXTENSION.replace("{name: widgets}", "{name: widgets, labels: {tier: gold}}"), 0, "not kept: tier"),
        (EXTENSION.replace("olm.operatorframework.io/metadata.name", "tier"), 1, "spec.source.catalog.selector"),
        (EXTENSION.replace("packageName", "packagename"), 1, "Did you mean packageName?"),
        (CATALOG.replace("Available", "Unavailable"), 1, "spec.availabilityMode"),
        ("{apiVersion: v1, kind: ServiceAccount, metadata: {name: installer}}", 1, "`leastwise get grant` prints"),
    ],
    ids=["account", "channels", "preflight", "labels", "selector", "misspelt", "unavailable", "granted"],
)
def test_what_cannot_be_honoured_is_named(apply, manifest, status, message):
    assert message in apply(manifest, status=status).stderr
