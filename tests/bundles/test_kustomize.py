import http.server
import threading

import pytest

from extensions.bundles.files import pack, read_archive, read_path
from extensions.bundles.kustomize import references, rooted
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from extensions.manifests.yaml import read_documents, write_documents
from tests.cli.running import leastwise
from tests.support.bundles import config_map, manifest, write_folder

pytestmark = pytest.mark.usefixtures("servers")  # they run the real kustomize

PLANTED = "plantedsecret"
SECRET = manifest("v1", "Secret", "key", stringData={"password": PLANTED})
URL = "https://example.invalid/a.yaml"


def text(*documents):
    return write_documents(documents)


def yaml(*documents):
    return text(*documents).encode()


def builtin(kind, **fields):
    return {"apiVersion": "builtin", "kind": kind, "metadata": {"name": "step"}, **fields}


def kustomized(others=(), **fields):
    return {"kustomization.yaml": yaml({"resources": ["key.yaml"]} | fields), "key.yaml": yaml(SECRET), **dict(others)}


def overlay(name, **fields):
    return {
        f"overlays/{name}/kustomization.yaml": yaml({"resources": ["../../base"], "namePrefix": f"{name}-"} | fields)
    }


BASE = {"base/kustomization.yaml": yaml({"resources": ["settings.yaml"]}), "base/settings.yaml": yaml(config_map())}


def objects_of(files):
    found = render(load_bundle(files), RenderOptions("a", "ops")).objects
    return {item["metadata"]["name"]: item for item in found}


def refusal(files):
    with pytest.raises(InputError) as caught:
        load_bundle(files)
    assert PLANTED not in str(caught.value)
    assert "/tmp" not in str(caught.value)
    return str(caught.value)


def test_the_overlay_is_built_and_goes_the_way_of_plain_manifests():
    bundle = load_bundle(BASE | overlay("prod") | {"notes.yaml": b"a: b"})
    [made] = render(bundle, RenderOptions("a", "ops", config={"commonLabels": {"team": "a"}})).objects
    assert bundle.format == "kustomize"
    assert made["metadata"] == {"name": "prod-settings", "namespace": "ops", "labels": {"team": "a"}}
    assert bundle.warnings == (
        "overlays/prod/kustomization.yaml does not refer to these, so they are left out: notes.yaml.",
    )


def test_every_kind_of_local_reference_is_followed():
    def patch(key):
        return manifest("v1", "Secret", "key", stringData={key: "set"})

    def add(key):
        return yaml([{"op": "add", "path": f"/stringData/{key}", "value": "set"}])

    target = {"version": "v1", "kind": "Secret", "name": "key"}
    copy = {"select": target, "fieldPaths": ["stringData.copied"], "options": {"create": True}}
    others = {
        "a.yaml": yaml(patch("a")),
        "b.yaml": yaml(patch("b")),
        "d.yaml": add("d"),
        "e.yaml": add("e"),
        "f.yaml": yaml(patch("f")),
        "copy.yaml": yaml({"source": target | {"fieldPath": "stringData.a"}, "targets": [copy]}),
        "names.yaml": yaml({"namePrefix": [{"path": "metadata/name"}]}),
        "app.env": b"LEVEL=debug\n",
        "conf/app.conf": b"\xef\xbb\xbfverbatim\r\n",
        "steps/kustomization.yaml": yaml({"resources": ["e.yaml"]}),
        "steps/e.yaml": yaml(builtin("PatchTransformer", path="e.yaml", target=target)),
        "part/kustomization.yml": yaml({"kind": "Component", "resources": ["settings.yaml"]}),
        "part/settings.yaml": yaml(config_map()),
    }
    files = kustomized(
        others,
        components=["part"],
        patches=[{"path": "a.yaml"}],
        patchesStrategicMerge=["b.yaml", text(patch("c"))],
        patchesJson6902=[{"path": "d.yaml", "target": target}],
        transformers=["steps", text(builtin("PatchStrategicMergeTransformer", paths=["f.yaml"]))],
        replacements=[{"path": "copy.yaml"}],
        configurations=["names.yaml"],
        configMapGenerator=[{"name": "made", "envs": ["app.env"], "files": ["conf=conf/app.conf"]}],
        generatorOptions={"disableNameSuffixHash": True},
    )
    objects = objects_of(files)
    assert objects.keys() == {"key", "made", "settings"}
    assert objects["key"]["stringData"].keys() == {*"abcdef", "copied", "password"}
    assert objects["made"]["data"] == {"LEVEL": "debug", "conf": "\ufeffverbatim\r\n"}
    assert rooted(files | {"unused.yaml": b""}, "") == files


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same_objects(encoding):
    others = {"key.yaml": yaml(SECRET, config_map()), "a.env": b"A=1\nB=2\n"}
    files = kustomized(others, configMapGenerator=[{"name": "made", "envs": ["a.env"]}])
    saved = {path: data.decode().replace("\n", "\r\n").encode(encoding) for path, data in files.items()}
    assert objects_of(saved) == objects_of(files)


@pytest.mark.parametrize("stray", [yaml(SECRET), yaml(SECRET) + b"\ttype: a\n"], ids=["sound", "broken"])
def test_a_kustomization_in_a_subfolder_does_not_drop_the_manifests_around_it(stray):
    files = BASE | {"key.yaml": stray, "base-two/key.json": stray, ".ci/key.yaml": stray, "README.md": stray}
    message = refusal(files)
    assert message.startswith("base/kustomization.yaml is in a subfolder")
    assert ": base-two/key.json, key.yaml. " in message
    assert [item.name for item in load_bundle(files, "kustomize").shipped] == ["settings"]


SEALED = yaml(SECRET | {"sops": {"mac": "ENC[x]"}})


@pytest.mark.parametrize(
    ("fields", "name", "content"),
    [
        ({}, "key.yaml", SEALED),
        ({"patches": [{"path": "patch.yaml"}]}, "patch.yaml", SEALED),
        ({"secretGenerator": [{"name": "a", "envs": ["a.env"]}]}, "a.env", b"A=ENC[x]\nsops_mac=ENC[x]\n"),
    ],
)
def test_what_sops_encrypted_is_refused_unless_it_is_stored(fields, name, content):
    files = kustomized({name: content}, **fields)
    assert refusal(files).startswith(f"{name}: is encrypted with SOPS")
    assert load_bundle(files, "kustomize").shipped


def test_ciphertext_that_is_unused_or_copied_whole_is_no_obstacle():
    files = kustomized(
        {"unused.yaml": SEALED, "a.yaml": SEALED}, configMapGenerator=[{"name": "a", "files": ["a.yaml"]}]
    )
    assert len(objects_of(files)) == 2


def test_several_overlays_are_named_with_the_way_to_choose():
    message = refusal(BASE | overlay("prod") | overlay("test"))
    assert "several kustomizations to build: overlays/prod, overlays/test. Choose one by" in message


@pytest.mark.parametrize(
    "others",
    [
        {"extra/kustomization.yaml": yaml({"kind": "Component", "namePrefix": "x-"})},
        {"overlays/prod/old/kustomization.yaml": yaml({"resources": [URL]})},
        {".ci/kustomization.yaml": b"a: b: c"},
    ],
)
def test_a_component_or_a_nested_or_hidden_kustomization_is_no_candidate(others):
    assert objects_of(BASE | overlay("prod") | others).keys() == {"prod-settings"}


@pytest.mark.parametrize(
    "fields",
    [
        *({name: [URL]} for name in ("resources", "bases", "components", "crds", "configurations", "reſources")),  # noqa: RUF001
        *({name: [URL]} for name in ("generators", "transformers", "validators", "patchesStrategicMerge")),
        *({name: [{"path": URL}]} for name in ("patches", "patchesJson6902", "replacements", "PATCHES")),
        {"openapi": {"path": URL}},
        {"configMapGenerator": [{"name": "a", "files": [f"key={URL}"]}]},
        {"secretGenerator": [{"name": "a", "envs": [URL]}]},
        {"secretGenerator": [{"name": "a", "Env": URL}]},
        {"transformers": [text(builtin("PatchTransformer", path=URL))]},
        {"transformers": [text(builtin("PatchStrategicMergeTransformer", paths=[URL]))]},
        {"transformers": [text(builtin("ValueAddTransformer", targetFilePath=URL))]},
        {"transformers": [text(builtin("ReplacementTransformer", replacements=[{"path": URL}]))]},
        {"generators": [text({"kind": "List", "items": [builtin("SecretGenerator", files=[URL])]})]},
        {"transformers": ["steps/step.yaml"]},
        {"transformers": ["steps"]},
    ],
)
def test_a_url_is_refused_in_every_field_that_loads(fields):
    steps = {"steps/kustomization.yaml": b"resources: [step.yaml]"}
    steps["steps/step.yaml"] = yaml(builtin("PatchTransformer", path=URL))
    assert f"'{URL}' is remote" in refusal(kustomized(steps, **fields))


@pytest.mark.parametrize(
    "base",
    [
        "github.com/acme/widgets/config?ref=v1",
        "git@example.invalid:acme/widgets.git",
        "ssh://git@example.invalid/acme/widgets",
        "git::https://example.invalid/acme/widgets",
        "file:///srv/widgets",
        "example.invalid/acme/widgets//config",
        f"https://robot:{PLANTED}@example.invalid/acme/widgets?token={PLANTED}",
    ],
)
def test_a_remote_base_is_refused_even_where_a_folder_has_its_name(base):
    decoy = {"github.com/acme/widgets/config?ref=v1/kustomization.yaml": b"namePrefix: a"}
    message = refusal(kustomized(decoy, resources=[base]))
    assert message.startswith("kustomization.yaml, resources: ")
    assert "is remote" in message


def function(runtime):
    annotations = {"config.kubernetes.io/function": text(runtime)}
    return text({"apiVersion": "example.com/v1", "kind": "Step", "metadata": {"name": "a", "annotations": annotations}})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"transformers": [function({"exec": {"path": "./run"}})]}, "Step is a plugin"),
        ({"validators": [function({"container": {"image": "a"}})]}, "Step is a plugin"),
        ({"generators": [function({"starlark": {"path": "a.star"}})]}, "Step is a plugin"),
        ({"generators": ["key.yaml"]}, "key.yaml: Secret is a plugin"),
        ({"helmCharts": [{"name": "a"}]}, "kustomization.yaml: helmCharts runs Helm"),
        ({"helmChartInflationGenerator": [{"chartName": "a"}]}, "runs Helm"),
        ({"generators": [text(builtin("HelmChartInflationGenerator"))]}, "runs Helm"),
        ({"transformers": ["steps"]}, "steps/kustomization.yaml: patches would change the configs"),
        ({"resources": ["../base"]}, "'../base' lies outside the bundle"),
        ({"configMapGenerator": [{"name": "a", "files": ["/srv/key"]}]}, "'/srv/key' lies outside the bundle"),
        ({"resources": ["steps"]}, "'../key.yaml' lies outside its kustomization's folder"),
        ({"resources": ["gone"]}, "'gone' is neither a file nor a folder with a kustomization.yaml"),
        ({"patchesStrategicMerge": [f"password: {PLANTED}"]}, "an inline entry must be an object"),
    ],
)
def test_plugins_helm_and_what_is_not_in_the_bundle_are_refused_by_name(fields, cause):
    steps = {"steps/kustomization.yaml": yaml({"patches": [{"path": "../key.yaml"}]})}
    assert cause in refusal(kustomized(steps, **fields))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"Kustomization.yaml": b"resources: []"}, "Name it kustomization.yaml"),
        ({"kustomization.yaml": b"a: b: c"}, "kustomization.yaml, line 1: not valid YAML"),
        ({"Kustomization": b""}, "Kustomization: must be a mapping"),
        ({"kustomization.yaml": b"namePrefix: a\n---\nnameSuffix: b"}, "holds 2 documents"),
        ({"kustomization.yaml": b"namePrefix: a"}, "builds no objects"),
        (kustomized({"kustomization.yml": b"namePrefix: a"}), "are in one folder"),
        ({"a/Kustomization": b"resources: [../b]", "b/Kustomization": b"resources: [../a]"}, "referred to by another"),
        (kustomized({"key.yaml/a": b"", "b": b""}, crds=["key.yaml/a"]), "key.yaml"),
    ],
)
def test_a_malformed_kustomization_gets_its_cause(files, cause):
    assert cause in refusal(files)


def json_patch(**operation):
    return {"patches": [{"target": {"kind": "Secret"}, "patch": text([{"value": PLANTED, **operation}])}]}


def replacement(*paths, **source):
    targets = [{"select": {"kind": "Secret"}, "fieldPaths": list(paths)}]
    return {
        "replacements": [
            {"source": {"kind": "Secret", "fieldPath": "stringData.password"} | source, "targets": targets}
        ]
    }


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"resourcez": []}, "there is no field resourcez"),
        ({"images": [{"name": "a", "newTag": 1.2}]}, "the field newTag holds a value of the type number"),
        ({"secretGenerator": [{"name": "a", "literals": [PLANTED]}]}, "a generator's literal is not KEY=VALUE"),
        ({"secretGenerator": [{"name": "a", "behavior": "merge"}]}, "there is no Secret a for a generator to merge"),
        ({"secretGenerator": [{"literals": [f"a={PLANTED}"]}]}, "kustomize failed (a configmap must have a name)"),
        ({"resources": ["key.yaml", "./key.yaml"]}, "it comes to hold Secret.v1.[noGrp]/key.[noNs] twice"),
        ({"patches": [{"patch": text(SECRET | {"kind": "Other"})}]}, "the patch of Other.v1.[noGrp]/key.[noNs] must"),
        ({"patches": [{"patch": f"a: {PLANTED}"}]}, "an inline patch is neither"),
        (json_patch(op="add", path="/a/b"), 'add operation does not apply: doc is missing path: "/a/b"'),
        (json_patch(op="test", path="/type"), "testing value /type failed"),
        (replacement("stringData.password.a"), 'unable to find field "stringData.password.a"'),
        (replacement(options={"delimiter": ",", "index": 3}), "a replacement's options.index 3 is out of bounds"),
        ({"resources": ["../overlays/prod"]}, "it refers to overlays/prod, which holds or leads back to it"),
    ],
)
def test_a_failed_build_names_the_base_and_the_cause_and_no_value(fields, cause):
    files = {f"base/{path}": data for path, data in kustomized(**fields).items()} | overlay("prod")
    assert refusal(files | {"kustomization.yaml": b"resources: [overlays/prod]"}).startswith(
        f"base/kustomization.yaml: {cause}"
    )


def test_a_broken_manifest_is_named_with_its_line():
    assert refusal(kustomized({"key.yaml": yaml(SECRET) + b"\ttype: a\n"})).startswith("key.yaml, line ")


def test_too_many_references_are_refused_at_once():
    assert "more than 20,000 references" in refusal(kustomized(resources=[f"{n}.yaml" for n in range(20_001)]))


def test_a_url_that_the_check_missed_is_not_fetched(monkeypatch):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    monkeypatch.delitem(references._KUSTOMIZATION, "resources")
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever).start()
        try:
            message = refusal(kustomized(resources=[f"http://127.0.0.1:{server.server_port}/acme/widgets"]))
        finally:
            server.shutdown()
    assert "kustomize failed" in message
    assert not asked


def test_of_a_repository_only_what_is_needed_is_read():
    class Repository(dict):
        def __iter__(self):
            raise AssertionError("listed")

        def __getitem__(self, path):
            assert path in needed
            return super().__getitem__(path)

    needed = {f".deploy/{path}": data for path, data in (BASE | overlay("prod")).items()}
    files = rooted(Repository(needed | {".deploy/base/big.bin": b""} | overlay("test")), ".deploy/overlays/prod/")
    assert files == needed
    assert objects_of(read_archive(pack(files), "stored")).keys() == {"prod-settings"}


def test_an_overlay_on_disk_brings_its_bases_along(tmp_path):
    write_folder(BASE | overlay("prod") | overlay("test") | {"private.txt": b""}, tmp_path)
    assert read_path(tmp_path / "overlays/prod") == BASE | overlay("prod")
    printed = leastwise("render", tmp_path / "overlays/prod", "--namespace", "ops").stdout
    assert [item["metadata"]["name"] for item in read_documents(printed, "")] == ["prod-settings"]


def test_a_folder_that_needs_nothing_else_keeps_its_digest(tmp_path):
    files = kustomized({"README.md": b""}, resources=[URL])
    assert read_path(write_folder(files, tmp_path)) == files


def test_a_base_on_disk_cannot_bring_along_a_file_from_elsewhere(tmp_path):
    write_folder(overlay("prod") | BASE | {"private.yaml": yaml(SECRET)}, tmp_path)
    (tmp_path / "base/settings.yaml").unlink()
    (tmp_path / "base/settings.yaml").symlink_to("../private.yaml")
    with pytest.raises(InputError, match=r"settings\.yaml' is a link that leaves"):
        read_path(tmp_path / "overlays/prod")
    write_folder(overlay("prod", resources=["../../private.yaml"]), tmp_path)
    with pytest.raises(InputError, match="outside its kustomization's folder"):
        read_path(tmp_path / "overlays/prod")
