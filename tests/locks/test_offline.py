"""`grant`, `render` and `review` with --locked, which need no server."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extensions.locks.lock import Content, Lock
from extensions.locks.policy import is_intact, lock_manifests, tables_in
from extensions.manifests.kinds import Kinds
from extensions.manifests.yaml import read_documents
from extensions.rbac.needs import Installation
from extensions.rbac.objects import Account
from tests.cli.running import leastwise
from tests.support.bundles import bundle_files, csv, deployment, manifest, rule, workload, write_folder

OPTIONS = ("--namespace", "ops", "--locked")
INSTALLER = ("--service-account", "installer")
INSTALLATION = Installation("widgets", "ops", Account("ops", "installer"))


@pytest.fixture
def bundle(tmp_path):
    return write_folder(bundle_files(csv(cluster_rules=[rule("secrets")])), tmp_path / "one")


def test_the_policy_comes_first_and_can_be_read_back(bundle):
    policy, binding, *rest = read_documents(leastwise("grant", bundle, *OPTIONS, *INSTALLER).stdout, "grant")

    approves = policy["metadata"]["annotations"]["leastwise.io/approves"].split(",")
    assert is_intact(policy)
    assert lock_manifests(tables_in(policy), approves, INSTALLATION) == [policy, binding]
    assert "CustomResourceDefinition" in [each["kind"] for each in rest]


def test_the_summary_says_what_is_allowed_and_what_has_changed(bundle, tmp_path):
    newer = csv("1.1.0", cluster_rules=[rule(["secrets", "nodes"])], deployments=[deployment(image="example.com/w:2")])
    newer = write_folder(bundle_files(newer), tmp_path / "two")

    said = leastwise("grant", newer, *OPTIONS, *INSTALLER, "--previous", bundle).stderr

    assert "+ ServiceAccount ops/widgets-operator may get, list, watch nodes cluster-wide" in said
    assert '/containers/manager/image: "example.com/widgets:1" -> "example.com/w:2"' in said
    assert "Deployment ops/widgets-operator, which runs example.com/w:2 as widgets-operator" in said


def test_a_grant_is_the_same_each_time_and_fits_a_folder(bundle, tmp_path):
    first, second = (leastwise("grant", bundle, *OPTIONS, *INSTALLER).stdout for _ in range(2))
    written = leastwise("grant", bundle, *OPTIONS, *INSTALLER, "--output-dir", tmp_path / "grants").stdout

    assert first == second
    assert [line.partition("grants/")[2] for line in written.split()] == [
        "extensions/widgets.yaml",
        "namespaces/ops.yaml",
        "accounts/ops.installer.yaml",
    ]


def test_the_review_sets_the_installer_with_the_lock_against_the_one_without(bundle):
    review = json.loads(leastwise("review", bundle, *OPTIONS, "-o", "json").stdout)

    assert [review[party]["amounts_to_admin"] for party in ("operator", "unlocked_installer", "installer")] == [
        True,
        True,
        False,
    ]
    assert "Without one, the installer would amount to admin" in leastwise("review", bundle, *OPTIONS).stdout


@pytest.mark.parametrize(
    ("path", "is_a_gap"),
    [
        ("/spec/template/spec/containers/*/env/HTTP_PROXY", False),
        ("/spec/template/spec/tolerations", False),
        ("/spec/template/spec/containers/sidecar", True),
        ("/spec/template/*/containers/*/image", True),
        ("/spec/template/spec/containers/*/env", True),
        ("/spec/template/spec/hostPID", True),
        ("/spec/template/metadata/annotations/*", True),
        ("/metadata/ownerReferences", True),
        ("/spec", True),
    ],
)
def test_a_free_path_that_decides_what_runs_is_a_gap(bundle, path, is_a_gap):
    review = json.loads(leastwise("review", bundle, *OPTIONS, "--free-path", f"Deployment:{path}", "-o", "json").stdout)

    assert f"Deployment ops/widgets-operator {path}" in review["lock"]["free"]
    assert bool(review["lock"]["gaps"]) == review["installer"]["amounts_to_admin"] == is_a_gap


def test_what_cannot_be_is_refused_with_its_cause(bundle):
    assert "1.30 or later" in leastwise("review", bundle, *OPTIONS, "--kube-version", "1.29", code=1).stderr
    assert "KIND[/NAME]:/PATH" in leastwise("review", bundle, *OPTIONS, "--free-path", "/spec", code=2).stderr
    assert "none is asked for" in leastwise("review", bundle, "--free-path", "Service:/spec/type", code=1).stderr


def test_no_bundle_may_ship_a_lock(tmp_path):
    binding = manifest("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "leastwise.lock.other")
    folder = write_folder({"binding.json": json.dumps(binding | {"spec": {}}).encode()}, tmp_path)
    assert "kept for locks" in leastwise("grant", folder, "-n", "ops", "--name", "a", *INSTALLER, code=1).stderr


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "limits", "a"]), inner),
    max_leaves=5,
)


@given(st.sampled_from(["env", "image", "name", "ports", "resources", "volumeMounts"]), JSON)
def test_an_object_of_any_shape_is_pinned_or_refused(field, value):
    odd = workload(container={field: value})
    odd["metadata"]["namespace"] = "ops"
    lock = Lock(Content("widgets", [odd], Kinds.builtin()), INSTALLATION)
    assert bool(lock.tables) != bool(lock.refusals)
