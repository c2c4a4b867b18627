"""What a chart renders to, with no cluster."""

import json
import subprocess

import pytest

from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from extensions.manifests.objects import ObjectKey
from extensions.manifests.yaml import read_documents
from extensions.programs import HELM
from tests.cli.running import leastwise
from tests.helm.support import config_map, deployment, named, rendered
from tests.support.bundles import as_tar, crd, plain_files, write_folder
from tests.support.bundles import config_map as plain_config_map
from tests.support.charts import chart_files


def hook(events, name="step", **annotations):
    metadata = {"name": name, "annotations": {"helm.sh/hook": events, **annotations}}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}


def data(*templates, **options):
    return named(rendered(*templates, **options), "settings")["data"]


def test_the_objects_are_those_of_helm_template_each_in_its_namespace(tmp_path):
    subchart = as_tar({f"part/{path}": content for path, content in chart_files(name="part").items()})
    files = {"crds/widgets.yaml": crd(), "charts/part-1.0.0.tgz": subchart, "templates/NOTES.txt": "Enjoy"}
    write_folder(chart_files(deployment(), hook("post-install"), hook("test", "probe"), files=files), tmp_path)
    command = [HELM.path(), "template", "widgets", tmp_path, "--namespace=apps", "--include-crds", "--skip-tests"]
    expected = read_documents(subprocess.run(command, capture_output=True, check=True).stdout, "helm")

    ours = json.loads(leastwise("render", tmp_path, "-n", "apps", "-o", "json").stdout)["items"]

    assert {each["metadata"].pop("namespace", "") for each in ours} == {"apps", ""}
    assert sorted(ours, key=ObjectKey.of) == sorted(expected, key=ObjectKey.of)
    assert len(ours) == 4


def test_a_chart_ignores_only_its_own_files():
    def reading(name):
        return config_map(name, found='"{{ .Files.Get "notes/a.txt" }}"')

    files = {".helmignore": "*.txt\nkustomization.yaml", "notes/a.txt": "own", "crds/kustomization.yaml": "kind: A"}
    part = chart_files(reading("part"), name="part", files={"notes/a.txt": "packaged"})
    result = rendered(reading("top"), chart={"files": files | {f"charts/part/{path}": part[path] for path in part}})
    assert [each["data"]["found"] for each in result.objects] == ["packaged", ""]


def test_values_reach_helm_with_their_types_and_a_null_removes_a_default():
    template = config_map(
        kinds='"{{ range .Values.given }}{{ kindOf . }} {{ . }},{{ end }}"', rest="{{ toJson .Values.map | quote }}"
    )
    values = {"given": [12345678, "0123", "no", False, 1.5], "map": {"gone": None}}
    assert data(template, values=values, chart={"values": {"map": {"gone": 1, "stays": 2}}}) == {
        "kinds": "float64 1.2345678e+07,string 0123,string no,bool false,float64 1.5,",
        "rest": '{"stays":2}',
    }


def test_files_and_assignments_are_merged_as_helm_merges_them(tmp_path):
    write_folder(
        chart_files(config_map(all="{{ toJson .Values | quote }}"), values={"a": {"x": 0}}), tmp_path / "chart"
    )
    (tmp_path / "one.yaml").write_text("a: {x: 1, y: 1}\n")
    (tmp_path / "two.yaml").write_bytes("a:\r\n  y: 2\r\n".encode("utf-16"))
    files = ("--values", tmp_path / "one.yaml", "-f", tmp_path / "two.yaml")
    printed = leastwise("render", tmp_path / "chart", "-n", "apps", *files, "--set", "b[0]=3", "--set-string", "c=4")
    assert json.loads(read_documents(printed.stdout, "")[0]["data"]["all"]) == {
        "a": {"x": 1, "true": 2},
        "b": [3],
        "c": "4",
    }


def test_the_release_is_named_after_the_extension_unless_it_has_a_name():
    template = config_map(release="{{ .Release.Name }}.{{ .Release.Namespace }}.{{ .Release.IsUpgrade }}")
    assert data(template) == {"release": "demo.apps.false"}
    assert data(template, release_name="other", is_upgrade=True) == {"release": "other.apps.true"}
    with pytest.raises(InputError, match="'--post-renderer=x' is no name for a release"):
        rendered(release_name="--post-renderer=x")


def test_a_chart_sees_the_clusters_version_and_apis_and_those_of_its_own_crds():
    apis = ("example.com/v1/Widget", "other.example/v2", "other.example/v2/Thing", "policy/v1beta1", "apps/v1")
    has = " ".join(f'{{{{ .Capabilities.APIVersions.Has "{api}" }}}}' for api in apis)
    template = config_map(version="{{ .Capabilities.KubeVersion.Version }}", has=has)
    served = frozenset({("other.example", "v2", "Thing"), ("", "v1", "ConfigMap")})
    found = data(template, chart={"files": {"crds/a.yaml": crd()}}, served=served, kube_version="v1.29.3")
    assert found == {"version": "v1.29.3", "has": "true true true false false"}


def test_offline_a_lookup_is_empty_and_is_listed_and_granted(tmp_path):
    lookups = '{{ len (lookup "v1" "Node" "" "") }} {{ len (lookup "other.example/v1" "Thing" "far" "one") }}'
    write_folder(chart_files(config_map(found=lookups)), tmp_path)

    printed = leastwise("render", tmp_path, "-n", "apps")
    assert "found: 0 0" in printed.stdout
    assert "looks up Thing far/one" in printed.stderr
    review = json.loads(leastwise("review", tmp_path, "-o", "json").stdout)
    assert review["lookups"] == ["Thing far/one", "every Node cluster-wide"]
    grant = json.loads(leastwise("grant", tmp_path, "-n", "apps", "--service-account", "it", "-o", "json").stdout)
    rules = [rule for each in grant["items"] for rule in each.get("rules", ())]
    assert {"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]} in rules
    assert {
        "apiGroups": ["other.example"],
        "resources": ["things"],
        "resourceNames": ["one"],
        "verbs": ["get"],
    } in rules


def test_a_review_against_the_previous_chart_names_a_new_lookup_and_no_generated_value(tmp_path):
    generating = deployment("example.com/nonce: {{ randAlphaNum 20 }}")
    write_folder(chart_files(generating), tmp_path / "old")
    write_folder(chart_files(generating, '# {{ lookup "v1" "Secret" "far" "key" }}'), tmp_path / "new")
    review = json.loads(leastwise("review", tmp_path / "new", "--previous", tmp_path / "old", "-o", "json").stdout)
    assert [gain["description"] for gain in review["comparison"]["gained"]] == [
        "The chart reads Secret far/key while it is rendered"
    ]


def test_the_first_render_has_the_hooks_that_only_an_upgrade_would_show():
    later = f"{{{{ if .Release.IsUpgrade }}}}\n{json.dumps(hook('pre-upgrade'), indent=1)}\n{{{{ end }}}}"
    assert [each["metadata"]["name"] for each in rendered(later, config_map(a="b")).objects] == ["settings", "step"]


def test_a_hook_with_a_generated_name_gets_a_lasting_one():
    nameless = hook("pre-install")
    nameless["metadata"]["generateName"] = nameless["metadata"].pop("name") + "-"
    [first], [second] = (rendered(nameless).objects for _ in range(2))
    assert first == second
    assert first["metadata"]["name"].startswith("step-")


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("a: b\nc: {{ .Values.missing.key }}", r"object-1.yaml:2:\d+.*\n?.*missing"),
        ('{{ required "Set a name." .Values.name }}', r"object-1.yaml:1:\d+\): Set a name."),
        ("a: b\n c: d: e", r"object-1.yaml.*line 2"),
        ("apiVersion: v1\nkind: ConfigMap", r"object-1.yaml: metadata is missing"),
    ],
)
def test_an_error_names_the_template_and_the_line(template, message):
    with pytest.raises(InputError, match=message):
        rendered(template)


def test_the_charts_schema_is_enforced_and_the_error_names_the_value():
    chart = {"files": {"values.schema.json": {"properties": {"greeting": {"type": "string"}}}}}
    with pytest.raises(InputError, match=r"/greeting.*got number, want string"):
        rendered(chart=chart, values={"greeting": 1})


@pytest.mark.parametrize(
    ("values", "warned"),
    [
        ({"replicaCuont": 2}, "replicaCuont. Did you mean replicaCount?"),
        ({"image": {"tagg": "1"}}, "image.tagg. Did you mean tag?"),
        ({"image": {"flavour": "1"}}, "image.flavour."),
        ({"tag": "1"}, "tag."),
        ({"part": {"greting": "hi"}}, "part.greting. Did you mean greeting?"),
        ({"labels": {"any": "thing"}, "resources": {"limits": {"memory": "1Gi"}}}, None),
        ({"undeclared": 1, "global": {"a": 1}, "part": {"enabled": True}}, None),
    ],
)
def test_a_key_that_the_chart_lacks_is_warned_of(values, warned):
    defaults = {"replicaCount": 1, "image": {"tag": "0"}, "labels": {}, "resources": {"limits": {"cpu": 1}}}
    files = {f"charts/part/{path}": content for path, content in chart_files(name="part").items()}
    dependencies = [{"name": "part", "version": "1.0.0", "condition": "part.enabled"}]
    template = "# {{ .Values.image.tag }} {{ .Values.undeclared }} {{ toJson .Values.resources }}"
    chart = {"values": defaults, "files": files, "dependencies": dependencies}
    warnings = rendered(template, chart=chart, values=values).warnings
    assert warnings == ([f"values: the chart has no key {warned}"] if warned else [])


def test_values_for_what_is_no_chart_are_refused():
    bundle = load_bundle(plain_files(plain_config_map()))
    with pytest.raises(InputError, match="is no Helm chart, so it takes no values"):
        render(bundle, RenderOptions("demo", "apps", values={"a": 1}))


def test_an_installed_helm_can_be_named(monkeypatch, tmp_path):
    (wrapper := tmp_path / "my-helm").write_text(f'#!/bin/sh\nexec {HELM.path()} "$@" --set greeting=mine\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("LEASTWISE_HELM", str(wrapper))
    assert rendered().objects[0]["data"] == {"greeting": "mine"}
    monkeypatch.setenv("LEASTWISE_HELM", "no-such-helm")
    with pytest.raises(InputError, match="LEASTWISE_HELM is 'no-such-helm'"):
        rendered()
