"""Each uninstall policy ends though a live resource has a finalizer, and a StatefulSet's data outlives them all."""

from contextlib import ExitStack

import pytest
import urllib3

from e2e.sample import Sample, bundle_files, chart_files, eventually

POLICIES = ("keep-data", "remove-all", "orphan")


@pytest.fixture(scope="module")
def samples(product, kube):
    with ExitStack() as stack:
        samples = {policy: stack.enter_context(Sample(product.client, kube, policy)) for policy in POLICIES}
        for policy, sample in samples.items():
            sample.begin(bundle_files(sample.name), uninstall=policy)
        yield samples


def uninstalled(sample):
    sample.reach("Healthy")
    sample.publish("held", version="v1alpha1", text="Hello")
    assert sample.notice("held")["metadata"]["finalizers"] == [f"{sample.group}/withdraw"]
    sample.uninstall()
    return sample


def crd_of(sample):
    return sample.kube.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"notices.{sample.group}")


def test_keep_data_leaves_resources_that_can_be_read_and_that_a_new_install_takes_up(samples, kube):
    sample = uninstalled(samples["keep-data"])
    eventually(lambda: not sample.pods(), "the operator to go")
    assert sample.notice("held")["spec"] == sample.published("held") == {"message": "Hello"}
    assert kube.call("GET", sample.notices(version="v1alpha1"))["items"]

    kube.delete(f"{sample.group}/v1", "Notice", "held", sample.namespace)
    assert "deletionTimestamp" in sample.notice("held")["metadata"]
    sample.install(bundle_files(sample.name))
    eventually(lambda: not sample.notice("held"), "the new operator to clear the finalizer")


def test_remove_all_lets_the_operator_finalize_before_it_goes(samples):
    sample = uninstalled(samples["remove-all"])
    assert (crd_of(sample), sample.published("held")) == (None, None)
    eventually(lambda: not sample.pods(), "the operator to go")


def test_orphan_leaves_the_operator_at_work(samples, kube):
    sample = uninstalled(samples["orphan"])
    kube.delete(f"{sample.group}/v1", "Notice", "held", sample.namespace)
    eventually(lambda: not sample.notice("held"), "the operator to clear the finalizer")
    assert sample.publish("later", version="v1alpha1", text="Still here") == {"message": "Still here"}


def archived(sample, name):
    [pod] = sample.pods(f"{sample.name}-archive")
    reply = urllib3.request("GET", f"http://{pod['status']['podIP']}:8080/{sample.namespace}.{name}", timeout=30)
    return reply.status == 200 and reply.data


def test_a_stateful_sets_claim_survives_even_remove_all_with_its_data(product, kube):
    with Sample(product.client, kube, "claim") as sample:
        declaration = {"values": {"archive": {"enabled": True}}, "uninstall": "remove-all"}
        sample.install(chart_files(sample.name), **declaration).publish("kept", message="For ever")
        eventually(lambda: archived(sample, "kept"), "the message to be archived")
        [claim] = kube.list("v1", "PersistentVolumeClaim", sample.namespace)

        sample.uninstall()
        eventually(lambda: not kube.list("v1", "Pod", sample.namespace), "every pod to go")
        assert crd_of(sample) is None

        sample.install(chart_files(sample.name), **declaration)
        assert (
            kube.list("v1", "PersistentVolumeClaim", sample.namespace)[0]["metadata"]["uid"] == claim["metadata"]["uid"]
        )
        assert (sample.notice("kept"), archived(sample, "kept")) == (None, b"For ever")
