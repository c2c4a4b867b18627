"""Whatever is wrong with a bundle, the only error that comes out is the product's own."""

import contextlib
import copy
import json

from hypothesis import given
from hypothesis import strategies as st

from extensions.bundles.files import read_archive
from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from tests.support.bundles import RBAC, bundle_files, config_map, crd, csv, deployment, manifest, rule

CONTAINER = {
    "name": "manager",
    "image": "example.com/widgets:1",
    "env": [{"name": "A", "value": "1"}, {"name": "A", "value": "$(A)"}],
    "ports": [{"containerPort": 80, "name": "a"}, {"containerPort": 80, "name": "b"}],
    "volumeMounts": [{"name": "data", "mountPath": "/data"}],
}
OPERATOR = deployment(containers=[CONTAINER], volumes=[{"name": "data", "emptyDir": {}}])
SERVED = {"deploymentName": OPERATOR["name"], "containerPort": 9443}
WEBHOOK = {**SERVED, "admissionReviewVersions": ["v1"], "sideEffects": "None", "webhookPath": "/", "targetPort": 9443}
WIDGETS = {"name": "widgets.example.com", "version": "v1", "kind": "Widget"}
CSV = csv(
    modes=["AllNamespaces"],
    deployments=[OPERATOR],
    minKubeVersion="1.25.0",
    nativeAPIs=[{"group": "apps", "version": "v1", "kind": "Deployment"}],
    customresourcedefinitions={"owned": [WIDGETS]},
    webhookdefinitions=[
        {**WEBHOOK, "type": "ValidatingAdmissionWebhook", "generateName": "v.example.com", "rules": [rule("pods")]},
        {**WEBHOOK, "type": "ConversionWebhook", "generateName": "c.example.com", "conversionCRDs": [WIDGETS["name"]]},
    ],
)
SHIPPED = [
    crd(),
    config_map(),
    manifest("v1", "Service", "metrics", spec={"ports": [{"port": 80}]}),
    manifest(f"{RBAC}/v1", "Role", "reader", rules=[rule("pods")]),
]
REGISTRY = [CSV, *SHIPPED]
PLAIN = [manifest("apps/v1", "Deployment", "widgets", spec=OPERATOR["spec"]), *SHIPPED]
ODD_VALUES = [None, "", "x", "A/b c", "é" * 300, 0, -1, 1.5, True, [], [None], ["x"], [[]], [{}], {}, {"x": None}]


def places(value, path=()):
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield (*path, step)
            yield from places(item, (*path, step))


def changed(documents, place, value):
    documents = parent = copy.deepcopy(documents)
    for step in place[:-1]:
        parent = parent[step]
    parent[place[-1]] = value
    return documents


def files_of(documents, plain):
    files = {f"manifests/{number}.json": json.dumps(item).encode() for number, item in enumerate(documents)}
    return files if plain else files | {path: data for path, data in bundle_files().items() if "metadata/" in path}


def install(files):
    return render(load_bundle(files), RenderOptions(name="widgets", namespace="widgets")).objects


def test_the_bundles_are_sound_before_they_are_damaged():
    assert len(install(files_of(REGISTRY, plain=False))) > len(REGISTRY)
    assert len(install(files_of(PLAIN, plain=True))) == len(PLAIN)


@given(st.data(), st.booleans(), st.sampled_from(ODD_VALUES))
def test_any_value_anywhere_renders_or_is_refused(data, plain, value):
    documents = PLAIN if plain else REGISTRY
    place = data.draw(st.sampled_from(list(places(documents))))
    with contextlib.suppress(InputError):
        assert install(files_of(changed(documents, place, value), plain))


@given(st.sampled_from(sorted(bundle_files())), st.integers(0, 1500), st.binary(max_size=4))
def test_any_bytes_anywhere_render_or_are_refused(path, position, noise):
    files = bundle_files()
    position %= len(files[path])
    files[path] = files[path][:position] + noise + files[path][position + 1 :]
    with contextlib.suppress(InputError):
        assert install(files)


@given(st.sampled_from([b"", b"\x1f\x8b\x08", b"PK\x03\x04", b"PK\x05\x06", b"apiVersion"]), st.binary(), st.text())
def test_any_upload_gives_files_or_is_refused(start, rest, name):
    with contextlib.suppress(InputError):
        assert read_archive(start + rest, name)
