import json

import pytest

from extensions.bundles.render import RenderOptions, load_bundle, render
from extensions.errors import InputError
from tests.support.bundles import api_service, bundle_files, csv, owned

GADGET = {"group": "example.com", "version": "v1", "kind": "Gadget"}
LABEL = {"type": "olm.label.required", "value": {"label": "stable"}}
CONSTRAINT = {"type": "olm.constraint", "value": {"cel": {"rule": "true"}}}


def annotated(properties, **spec):
    operator = csv(**spec)
    operator["metadata"]["annotations"] = {"olm.properties": properties}
    return operator


def test_requirements_are_found_wherever_they_are_written_and_listed_once():
    operator = annotated(
        json.dumps([LABEL]), customresourcedefinitions={"required": owned("gadgets", "Gadget")["owned"]}
    )
    needs = [
        {"type": "olm.package", "value": {"packageName": "gadgets", "version": ">=1.0.0"}},
        {"type": "olm.gvk", "value": GADGET},
    ]
    itself = {"type": "olm.package", "value": {"packageName": "widgets", "version": "1.0.0"}}
    metadata = {
        "metadata/any-name": json.dumps({"dependencies": needs}).encode(),
        "metadata/properties.yaml": json.dumps({"properties": [itself, CONSTRAINT]}).encode(),
    }
    assert load_bundle(bundle_files(operator) | metadata).requirements == (
        LABEL,
        CONSTRAINT,
        {"type": "olm.package.required", "value": {"packageName": "gadgets", "versionRange": ">=1.0.0"}},
        {"type": "olm.gvk.required", "value": GADGET},
    )


@pytest.mark.parametrize("content", [b"a: b: c", b"dependencies: 7", b"dependencies: [{type: olm.gvk}]"])
def test_an_unreadable_file_is_a_warning(content):
    bundle = load_bundle(bundle_files() | {"metadata/dependencies.yaml": content})
    [warning] = bundle.warnings
    assert warning.startswith("metadata/dependencies.yaml")
    assert bundle.requirements == ()


def test_listed_properties_follow_the_annotated_ones_on_the_pod():
    files = bundle_files(annotated('[{"type": "a", "value": 1}]'))
    files["metadata/properties.yaml"] = b"properties: [{type: b, value: 2}]"
    pod = render(load_bundle(files), RenderOptions("widgets", "ops")).objects[-1]["spec"]["template"]
    assert pod["metadata"]["annotations"]["olm.properties"] == '[{"type":"a","value":1},{"type":"b","value":2}]'


def test_malformed_annotated_properties_are_refused():
    with pytest.raises(InputError, match=r"olm\.properties is not valid JSON"):
        load_bundle(bundle_files(annotated("[{")))


def test_a_bundle_says_what_it_provides_and_what_it_needs_of_the_cluster():
    operator = csv(minKubeVersion="1.30.0", nativeAPIs=[GADGET], apiservicedefinitions={"owned": [api_service()]})
    bundle = load_bundle(bundle_files(operator))
    assert (bundle.min_kube_version, bundle.native_apis) == ("1.30.0", (("example.com", "v1", "Gadget"),))
    assert bundle.provided_apis == (("example.com", "v1", "Widget"), ("metrics.example.com", "v1", "Gauge"))
