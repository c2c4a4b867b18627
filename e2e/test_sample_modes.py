"""In each install mode the sample works with just its rendered rights, and only where it is meant to."""

import hmac
from contextlib import ExitStack

import pytest

from e2e.sample import Sample, bundle_files, eventually
from tests.support.bundles import manifest

PLACES = ("", "-a", "-b")  # after the name of the install namespace
WATCHED = {"AllNamespaces": (), "OwnNamespace": ("",), "SingleNamespace": ("-a",), "MultiNamespace": ("-a", "-b")}


@pytest.fixture(scope="module")
def samples(product, kube):
    with ExitStack() as stack:
        samples = {mode: stack.enter_context(Sample(product.client, kube, mode.lower())) for mode in WATCHED}
        for mode, sample in samples.items():
            for place in PLACES[1:]:
                kube.apply(manifest("v1", "Namespace", sample.add_namespace(sample.namespace + place)))
            watched = [sample.namespace + place for place in WATCHED[mode]]
            sample.begin(bundle_files(sample.name, every_mode=True), watch_namespaces=watched)
        yield samples


def may_watch(sample, namespace):
    account = f"system:serviceaccount:{sample.namespace}:{sample.name}"
    asked = {"group": sample.group, "resource": "notices", "verb": "watch", "namespace": namespace}
    review = {"spec": {"user": account, "resourceAttributes": asked}}
    return sample.kube.call("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"]


@pytest.mark.parametrize("mode", WATCHED)
def test_it_works_in_the_namespaces_of_its_mode_and_in_no_other(samples, kube, mode):
    sample = samples[mode]
    sample.reach("Healthy")
    inside = [sample.namespace + place for place in WATCHED[mode] or PLACES]
    outside = [sample.namespace + place for place in PLACES if sample.namespace + place not in inside]
    for namespace in outside:
        assert sample.offer("stray", namespace, message=" ")[0] == 201  # which its webhook would refuse

    for namespace in inside:
        kube.apply(manifest("v1", "Secret", "pen", namespace, stringData={"key": "ink"}))
        signed = {"message": "Hello", "signature": hmac.new(b"ink", b"Hello", "sha256").hexdigest()}
        assert sample.publish("hello", namespace, message="Hello", signWith="pen") == signed
        status = eventually(lambda namespace=namespace: sample.notice("hello", namespace).get("status"), "a status")
        assert status["conditions"][0]["reason"] == "Published"
        assert sample.offer("blank", namespace, message=" ")[0] == 422
        kube.delete(f"{sample.group}/v1", "Notice", "hello", namespace)
        eventually(lambda namespace=namespace: not sample.notice("hello", namespace), "its finalizer to be cleared")
        assert not sample.published("hello", namespace)

    for namespace in outside:
        stray = sample.notice("stray", namespace)
        traces = stray["metadata"].get("finalizers"), stray.get("status"), sample.published("stray", namespace)
        assert not any(traces)
        assert may_watch(sample, namespace) == (namespace == sample.namespace)  # as under OLM, it has a Role at home
    assert may_watch(sample, "") == (mode == "AllNamespaces")
