"""Images that a container only names, for the pods that it will start."""

import pytest

from extensions.bundles.postrender import images
from extensions.bundles.render import RenderOptions, load_bundle, render
from tests.support.bundles import deployment, manifest, plain_files

SOURCES = {"quay.io": "m.test/q", "docker.io": "m.test/d", "k8s.io": "m.test/k", "r.test:5000": "m.test/r"}
CONFIG = {"imageMirrors": [{"source": source, "mirror": mirror} for source, mirror in SOURCES.items()]}


def files_with(**fields):
    spec = deployment(containers=[{"name": "manager", "image": "other.test/op:1", **fields}])["spec"]
    account = manifest("v1", "ServiceAccount", spec["template"]["spec"]["serviceAccountName"])
    return plain_files(manifest("apps/v1", "Deployment", "manager", spec=spec), account)


def container_of(objects):
    [found] = (item for item in objects if item["kind"] == "Deployment")
    return found["spec"]["template"]["spec"]["containers"][0]


def rendered(**fields):
    return container_of(render(load_bundle(files_with(**fields)), RenderOptions("a", "ops", config=CONFIG)).objects)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("quay.io/a/b:1", "m.test/q/a/b:1"),
        ("--reloader=quay.io/a/b:v0.9-rc.1", "--reloader=m.test/q/a/b:v0.9-rc.1"),
        ("quay.io/a/b@sha256:ab,r.test:5000/c:1@sha256:cd", "m.test/q/a/b@sha256:ab,m.test/r/c:1@sha256:cd"),
        ("3.9=quay.io/a/b:3.9\n4.0=quay.io/a/b:4.0\n", "3.9=m.test/q/a/b:3.9\n4.0=m.test/q/a/b:4.0\n"),
        ('{"image":"quay.io/a/b:1"}', '{"image":"m.test/q/a/b:1"}'),
        ("copy quay.io/a/b:$(TAG); exit", "copy m.test/q/a/b:$(TAG); exit"),
        ("--base-image=quay.io/a/b", "--base-image=m.test/q/a/b"),
        (
            "--images=redis:7,acme/op:1.2,other.test/a",
            "--images=m.test/d/library/redis:7,m.test/d/acme/op:1.2,other.test/a",
        ),
    ],
)
def test_an_image_is_mirrored_in_arguments_commands_and_variables(text, expected):
    container = rendered(command=["run", text], args=[text], env=[{"name": "SETTING", "value": text}])
    assert [container["command"][1], container["args"][0], container["env"][0]["value"]] == [expected] * 3


@pytest.mark.parametrize(
    "text",
    [
        "https://quay.io/a/b:1",
        "--image=https://quay.io/a/b:1",
        "quay.io/a/b:1/status",
        "user@quay.io/a/b:1",
        "notquay.io/a/b:1",
        "--api=k8s.io/v1",
        "--controller-class=k8s.io/ingress-nginx",
        "k8s.io/role=edge",
        "quay.io",
        "--image-registry=quay.io",
        "--image-repository=r.test:5000",
        "--cache=redis:6379",
        "--image-cache=redis:6379",
        "--verify-images=false",
        "--disk-image=disks/boot.img",
        "--image=$(IMAGE)",
        "--default-image=nginx",
        "12:30",
    ],
)
def test_what_is_not_an_image_stays(text):
    container = rendered(args=[text], env=[{"name": "SETTING", "value": text}])
    assert [container["args"][0], container["env"][0]["value"]] == [text] * 2


def test_a_short_name_counts_after_a_flag_or_in_a_variable_that_is_named_for_it():
    names = ("SIDECAR_IMAGE", "RELATED_IMAGE_DB", "IMAGE_CACHE")
    container = rendered(args=["--image", "redis:7", "redis:7"], env=[{"name": n, "value": "redis:7"} for n in names])
    assert container["args"] == ["--image", "m.test/d/library/redis:7", "redis:7"]
    assert [entry["value"] for entry in container["env"]] == [*["m.test/d/library/redis:7"] * 2, "redis:7"]


def test_a_name_with_neither_host_nor_tag_counts_only_as_a_whole_related_image():
    given = {"RELATED_IMAGE_A": "grafana/agent", "RELATED_IMAGE_B": "busybox,nginx", "OPERATOR_IMAGE": "grafana/agent"}
    container = rendered(env=[{"name": name, "value": value} for name, value in given.items()])
    assert [entry["value"] for entry in container["env"]] == [
        "m.test/d/grafana/agent",
        "busybox,nginx",
        "grafana/agent",
    ]


def test_what_an_earlier_release_installed_is_mirrored_only_at_the_next_edit(operator, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(images, "_changed_text", lambda text, name, change: text)
        operator.install(files=files_with(args=["--image=quay.io/a/b:1"]), config=CONFIG)
    assert container_of(operator.run_pass().target_revision.manifests)["args"] == ["--image=quay.io/a/b:1"]
    operator.change(config={"commonLabels": {"team": "a"}})
    assert container_of(operator.run_pass().proposed_revision.manifests)["args"] == ["--image=m.test/q/a/b:1"]
