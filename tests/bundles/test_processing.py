import pytest

from extensions.bundles.postrender.transformers import mirrored
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from extensions.manifests.yaml import write_documents
from tests.support.bundles import bundle_files, config_map, csv, deployment, manifest, plain_files, webhook

RELATED = [{"name": "RELATED_IMAGE_DB", "value": "quay.io/acme/db@sha256:ab"}, {"name": "URL", "value": "quay.io/acme"}]
OPERATOR = deployment(containers=[{"name": "manager", "image": "quay.io/acme/op:1", "env": RELATED}])
EXTRAS = (config_map(), manifest("v1", "Secret", "key", stringData={"key": "planted"}))
MONITOR = manifest("monitoring.coreos.com/v1", "ServiceMonitor", "metrics")
FORMATS = {
    "registry+v1": bundle_files(csv(deployments=[OPERATOR]), *EXTRAS, MONITOR),
    "plain": {
        "all.yaml": write_documents(
            [manifest("apps/v1", "Deployment", OPERATOR["name"], spec=OPERATOR["spec"]), *EXTRAS, MONITOR]
        ).encode()
    },
}


@pytest.fixture(params=FORMATS)
def processed(request):
    def process(**config):
        rendered = render(load_bundle(FORMATS[request.param]), RenderOptions("widgets", "ops", config=config))
        return {item["kind"]: item for item in rendered.objects} | {"warnings": rendered.warnings}

    return process


def pod(objects):
    return objects["Deployment"]["spec"]["template"]


def test_patches_of_both_kinds_reach_only_their_targets(processed):
    objects = processed(
        patches=[
            {"target": {"kind": "ConfigMap", "name": "settings"}, "merge": {"data": {"level": None, "new": "1"}}},
            {"target": {"group": "apps"}, "json": [{"op": "replace", "path": "/spec/replicas", "value": 3}]},
        ]
    )
    assert objects["ConfigMap"]["data"] == {"new": "1"}
    assert objects["Deployment"]["spec"]["replicas"] == 3
    assert "data" not in objects["Secret"]


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        ({"target": {"kind": "ConfigMap", "name": "setings"}, "merge": {}}, "matches no object.*settings"),
        ({"target": {"labels": {"no": "such"}}, "merge": {}}, "matches no object"),
        ({"target": {"kind": "Secret"}}, "needs one of"),
        ({"target": {"kind": "Secret"}, "merge": {"metadata": {"namespace": "other"}}}, "may not"),
        ({"target": {"kind": "Secret"}, "json": [{"op": "remove", "path": "/stringData/no"}]}, "/stringData/no"),
        ({"target": {"kind": "Secret"}, "json": [{"op": "replace", "path": "", "value": 1}]}, "may not"),
        ({"target": {"kind": "Deployment"}, "merge": {"spec": {"replica": 2}}}, "no field spec.replica"),
        (
            {"target": {"kind": "Deployment"}, "merge": {"spec": {"template": {"spec": {"containers": 1}}}}},
            "containers",
        ),
    ],
)
def test_a_bad_patch_is_refused_by_its_place_without_quoting_values(processed, patch, cause):
    with pytest.raises(InputError, match=rf"config\.patches\[0\].*{cause}") as refusal:
        processed(patches=[patch])
    assert "planted" not in str(refusal.value)


def test_common_metadata_reaches_objects_and_pods_but_leaves_selectors_true(processed):
    objects = processed(commonLabels={"team": "a", "app": "other"}, commonAnnotations={"note": "b"})
    assert objects["Secret"]["metadata"]["annotations"] == {"note": "b"}
    assert pod(objects)["metadata"]["labels"] == {"team": "a", "app": "widgets-operator"}
    assert objects["Deployment"]["spec"]["selector"] == {"matchLabels": {"app": "widgets-operator"}}


def test_mirrors_cover_related_images_and_pods_get_pull_secrets(processed):
    objects = processed(imageMirrors=[{"source": "quay.io", "mirror": "m.test/q"}], imagePullSecrets=["pull", "pull"])
    (container,) = pod(objects)["spec"]["containers"]
    assert container["image"] == "m.test/q/acme/op:1"
    assert [entry["value"] for entry in container["env"]] == ["m.test/q/acme/db@sha256:ab", "quay.io/acme"]
    assert pod(objects)["spec"]["imagePullSecrets"] == [{"name": "pull"}]


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        ("quay.io/a/op:1", "long/op:1"),
        ("quay.io/ab/op:1", "short/ab/op:1"),
        ("quay.io:5000/a/op", "quay.io:5000/a/op"),
        ("redis:7", "hub/library/redis:7"),
        ("acme/op", "hub/acme/op"),
    ],
)
def test_the_longest_source_that_ends_at_a_boundary_wins(image, expected):
    mirrors = {"quay.io": "short", "quay.io/a": "long", "docker.io/": "hub"}
    assert mirrored(image, [{"source": source, "mirror": mirror} for source, mirror in mirrors.items()]) == expected


@pytest.mark.parametrize("config", [{"omitKinds": ["ServiceMonitor"]}, {"omitUnservedKinds": True}])
def test_kinds_are_left_out_with_a_warning(processed, config):
    objects = processed(**config)
    assert "ServiceMonitor" not in objects
    assert "ConfigMap" in objects
    assert any("ServiceMonitor ops/metrics is left out" in warning for warning in objects["warnings"])


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"deploymentConfig": {"volumes": [{"name": "v", "emptydir": {}}]}}, "no field .*emptydir"),
        ({"commonLabels": {"bad key": "a"}}, "not a valid key"),
        ({"commonLabels": {"team": "a b"}}, "label's value"),
        ({"commonAnnotations": {"note": "a\0"}}, "NUL"),
        (
            {
                "patches": [
                    {
                        "target": {"kind": "ServiceMonitor"},
                        "json": [{"op": "copy", "from": "/metadata", "path": f"/metadata/k{n}"} for n in range(30)],
                    }
                ]
            },
            "at most 4096",
        ),
    ],
)
def test_a_config_that_the_cluster_could_not_take_is_refused(processed, config, cause):
    with pytest.raises(InputError, match=cause):
        processed(**config)


def test_a_short_source_stands_for_its_docker_hub_name():
    assert mirrored("nginx:1", [{"source": "nginx", "mirror": "m.test/nginx"}]) == "m.test/nginx:1"


def test_omitting_secrets_spares_a_webhooks_certificate():
    bundle = load_bundle(bundle_files(csv(webhookdefinitions=[webhook()]), *EXTRAS))
    objects = render(bundle, RenderOptions("widgets", "ops", config={"omitKinds": ["Secret"]})).objects
    assert [item["type"] for item in objects if item["kind"] == "Secret"] == ["kubernetes.io/tls"]


def test_a_stateful_set_keeps_its_claims_whatever_it_asks():
    spec = OPERATOR["spec"] | {"persistentVolumeClaimRetentionPolicy": {"whenDeleted": "Delete"}}
    files = plain_files(manifest("apps/v1", "StatefulSet", "db", spec=spec))
    (rendered,) = render(load_bundle(files), RenderOptions("db", "ops")).objects
    assert rendered["spec"]["persistentVolumeClaimRetentionPolicy"] == {"whenDeleted": "Retain"}
