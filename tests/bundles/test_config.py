import pytest

from extensions.bundles.config import SCHEMA, check_config
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from tests.support.bundles import bundle_files, csv, deployment

NODES = {"nodeAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1}]}}
PODS = {"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 2}]}}


def configured(config, **pod):
    bundle = load_bundle(bundle_files(csv(deployments=[deployment(**pod)])))
    return render(bundle, RenderOptions("widgets", "ops", config={"deploymentConfig": config})).objects[-1]


def pod_spec(config, **pod):
    return configured(config, **pod)["spec"]["template"]["spec"]


def env(**values):
    return [{"name": name, "value": value} for name, value in values.items()]


def test_variables_are_replaced_in_place_in_every_container_but_init_containers():
    containers = [{"name": "a", "env": env(A="old", B="kept")}, {"name": "b"}]
    pod = pod_spec({"env": env(C="added", A="new")}, containers=containers, initContainers=[{"name": "init"}])
    assert [item["env"] for item in pod["containers"]] == [env(A="new", B="kept", C="added"), env(C="added", A="new")]
    assert pod["initContainers"] == [{"name": "init"}]


def test_volumes_and_mounts_are_replaced_by_name():
    config = {"volumes": [{"name": "a", "emptyDir": {}}], "volumeMounts": [{"name": "a", "mountPath": "/new"}]}
    container = {"name": "a", "volumeMounts": [{"name": "a", "mountPath": "/old"}]}
    pod = pod_spec(config, containers=[container], volumes=[{"name": "a", "secret": {}}])
    assert (pod["volumes"], pod["containers"][0]["volumeMounts"]) == (config["volumes"], config["volumeMounts"])


def test_tolerations_and_env_sources_are_added_unless_present():
    source = {"secretRef": {"name": "a"}}
    pod = pod_spec({"tolerations": [{"key": "b"}, {"key": "a"}], "envFrom": [source] * 2}, tolerations=[{"key": "a"}])
    assert (pod["tolerations"], pod["containers"][0]["envFrom"]) == ([{"key": "a"}, {"key": "b"}], [source])


def test_resources_and_the_node_selector_are_replaced_whole_even_by_nothing():
    container = {"name": "a", "resources": {"limits": {"cpu": 1}}}
    pod = pod_spec(
        {"resources": {"requests": {"cpu": "5m"}}, "nodeSelector": {}}, containers=[container], nodeSelector={"a": "b"}
    )
    assert pod["containers"][0]["resources"] == {"requests": {"cpu": "5m"}}
    assert "nodeSelector" not in pod


@pytest.mark.parametrize(
    ("affinity", "expected"),
    [({}, None), (PODS, NODES | PODS), ({"podAntiAffinity": {}}, NODES), ({"nodeAffinity": {}}, None)],
)
def test_each_part_of_the_affinity_is_kept_erased_or_replaced(affinity, expected):
    assert pod_spec({"affinity": affinity}, affinity=NODES).get("affinity") == expected


def test_annotations_are_added_and_existing_ones_win():
    result = configured({"annotations": {"team": "a", "olm.targetNamespaces": "other"}})
    assert result["metadata"]["annotations"]["team"] == "a"
    assert result["spec"]["template"]["metadata"]["annotations"] == {
        "team": "a",
        "olm.operatorNamespace": "ops",
        "olm.targetNamespaces": "",
    }


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ([], "config must be a mapping."),
        ({"deploymentconfig": {}}, "config: unknown key 'deploymentconfig'. Did you mean 'deploymentConfig'?"),
        ({"x": 1}, f"config: unknown key 'x'. The known keys are: {', '.join(SCHEMA['properties'])}."),
        (
            {"deploymentConfig": {"env": env(PIN=987654)}},
            "config.deploymentConfig.env[0].value must be text in quotes.",
        ),
        ({"deploymentConfig": {"env": [{"value": "a"}]}}, "config.deploymentConfig.env[0].name is missing."),
        (
            {"deploymentConfig": {"volumes": [{"name": ""}]}},
            "config.deploymentConfig.volumes[0].name may not be empty.",
        ),
    ],
)
def test_a_bad_config_is_refused_by_path(config, expected):
    with pytest.raises(InputError) as caught:
        check_config(config)
    assert caught.value.problems == (expected,)


def test_rendering_checks_the_config():
    with pytest.raises(InputError, match="unknown key 'selector'"):
        configured({"selector": {}})
