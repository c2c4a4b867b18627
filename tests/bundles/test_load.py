import json
from copy import deepcopy

import pytest

from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from tests.support.bundles import (
    CSV_PATH,
    RBAC,
    api_service,
    bundle_files,
    config_map,
    crd,
    csv,
    manifest,
    rule,
    webhook,
)


def problems(files):
    with pytest.raises(InputError) as caught:
        load_bundle(files)
    return caught.value.problems


def shipped(*manifests):
    bundle = load_bundle(bundle_files(*manifests, crds=[]))
    return [item.manifest for item in bundle.shipped], "\n".join(bundle.warnings)


def test_a_bundle_describes_itself():
    bundle = load_bundle(bundle_files(csv("1.2.3+4", modes=["OwnNamespace"]) | {"apiVersion": "v1alpha1"}))
    assert (bundle.format, bundle.package, bundle.version) == ("registry+v1", "widgets", "1.2.3+4")
    assert (bundle.display_name, bundle.description) == ("Widgets", "Runs widgets.")
    assert (bundle.install_modes, bundle.warnings) == (("OwnNamespace",), ())


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (CSV_PATH, "manifests/ holds no ClusterServiceVersion"),
        ("metadata/annotations.yaml", "annotations.yaml is missing"),
    ],
)
def test_a_missing_part_is_named(path, expected):
    files = bundle_files()
    del files[path]
    assert expected in problems(files)[0]


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("metadata/annotations.yaml", b"annotations: {}", "bundle.package.v1 is missing"),
        ("manifests/again.yaml", bundle_files()[CSV_PATH], "each hold a ClusterServiceVersion"),
        ("manifests/more/a.yaml", b"", "may not have subfolders"),
        ("manifests/a.yaml", b"just words", "the document must be a mapping, not text"),
        ("manifests/a.yaml", b"{kind: Widget, metadata: {name: a}}", "apiVersion is missing"),
        ("manifests/a.yaml", b"{apiVersion: a/../v1, kind: Secret, metadata: {name: a}}", "apiVersion must be"),
        ("manifests/a.yaml", b'{kind: Secret, metadata: {name: a}, stringData: {a: "\\0"}}', "NUL character"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_the_cause(path, content, expected):
    [problem] = problems(bundle_files() | {path: content})
    assert problem.startswith(path)
    assert expected in problem


def test_the_problems_of_all_files_come_together_and_quote_no_value():
    secret = manifest("v1", "Secret", "pin", stringData={"pin": 987654})
    first, second = problems(bundle_files(secret, crds=[]) | {"manifests/broken.yaml": b"a: b: c"})
    assert first.startswith("manifests/broken.yaml, line 1: not valid YAML")
    assert second == (
        "manifests/object-0.yaml: Secret pin: stringData['pin'] must be text, not a whole number. Put it in quotes."
    )


def test_every_document_and_list_item_is_read_whatever_the_file_is_called():
    listed = {"apiVersion": "v1", "kind": "List", "items": [config_map("a"), config_map("b")]}
    content = f"{json.dumps(listed)}\n---\n{json.dumps(config_map('c'))}".encode()
    bundle = load_bundle(bundle_files(crds=[]) | {"manifests/more": content, "manifests/README.md": b"Read me."})
    assert [item.name for item in bundle.shipped] == ["a", "b", "c"]
    assert bundle.warnings == ("manifests/README.md is left out: it does not hold Kubernetes objects.",)


def test_what_a_server_fills_in_is_dropped():
    exported = config_map() | {"status": {}}
    exported["metadata"] |= {"creationTimestamp": None, "uid": "1", "resourceVersion": "2", "ownerReferences": []}
    objects, warnings = shipped(exported)
    assert objects == [config_map()]
    assert warnings.endswith("metadata.ownerReferences is left out; a bundle cannot set it.")


@pytest.mark.parametrize("given", [None, f"{RBAC}/v1beta1"])
def test_a_missing_or_superseded_api_version_becomes_the_current_one(given):
    objects, warnings = shipped(manifest(given, "ClusterRole", "reader"))
    assert objects == [manifest(f"{RBAC}/v1", "ClusterRole", "reader")]
    assert f"applied as {RBAC}/v1" in warnings


def test_an_old_disruption_budget_that_matched_no_pod_still_matches_none():
    objects, _ = shipped(manifest("policy/v1beta1", "PodDisruptionBudget", "a", spec={"selector": {}}))
    assert objects == [manifest("policy/v1", "PodDisruptionBudget", "a", spec={})]


def test_a_custom_resource_that_only_shares_a_kinds_name_is_left_out():
    objects, warnings = shipped(manifest("iam.example.com/v1", "Role", "sample"))
    assert objects == []
    assert "Role sample is left out" in warnings


def test_an_aggregated_role_carries_no_rules():
    [role], _ = shipped(manifest(f"{RBAC}/v1", "ClusterRole", "a", aggregationRule={}, rules=[rule("pods")]))
    assert "rules" not in role


def test_nulls_in_a_rule_read_as_they_do_in_kubernetes():
    [role], _ = shipped(manifest(f"{RBAC}/v1", "Role", "a", rules=[rule("pods", group=None, resourceNames=None)]))
    assert role["rules"] == [rule("pods")]


def with_each_field_replaced(value, wrong):
    yield wrong
    for step in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for changed in with_each_field_replaced(value[step], wrong):
            copy = deepcopy(value)
            copy[step] = changed
            yield copy


BINDING = {"roleRef": {"kind": "Role", "name": "a"}, "subjects": [{"kind": "ServiceAccount", "name": "a"}]}


SERVING = csv(webhookdefinitions=[webhook()], apiservicedefinitions={"owned": [api_service()]})


@pytest.mark.parametrize("original", [SERVING, crd(), manifest(f"{RBAC}/v1", "RoleBinding", "a", **BINDING)])
@pytest.mark.parametrize("wrong", [None, 7, "", [], [[]], {}], ids=repr)
def test_a_wrong_type_anywhere_renders_or_is_refused_with_its_file(original, wrong):
    options = RenderOptions("widgets", "ops")
    files = bundle_files(crds=[])
    path = CSV_PATH if original["kind"] == "ClusterServiceVersion" else "manifests/a.yaml"
    refusals = []
    for changed in with_each_field_replaced(original, wrong):
        try:
            render(load_bundle(files | {path: json.dumps(changed).encode()}), options)
        except InputError as error:
            refusals += error.problems
    assert refusals
    assert [problem for problem in refusals if not problem.startswith(("manifests/", "widgets "))] == []
