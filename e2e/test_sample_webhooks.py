"""The sample's webhooks answer under Leastwise's certificates, and go on answering while those and the pods change."""

import ssl
import threading
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

from e2e.sample import Sample, bundle_files, eventually
from extensions.bundles import pki

REFUSAL = "spec.message must not be blank."
TRUSTED_FOR = timedelta(seconds=5)  # what the test leaves of the day for which a successor waits


@pytest.fixture(scope="module")
def sample(product, kube):
    with Sample(product.client, kube, "webhooks") as sample:
        sample.install(bundle_files(sample.name)).publish("first", version="v1alpha1", text="Hello")
        yield sample


def ask_both_webhooks(sample):
    """What is wrong with their answers. The server converts for the reader, and again for the validating webhook."""
    _, read = sample.kube.request("GET", f"{sample.notices(version='v1alpha1')}/first")
    _, refused = sample.offer("blank", version="v1alpha1", query="?dryRun=All", text=" ")
    return None if read.get("spec") == {"text": "Hello"} and REFUSAL in refused.get("message", "") else (read, refused)


@contextmanager
def answering_throughout(sample):
    done = threading.Event()

    def probe():
        answers = []
        while not done.wait(0.2):
            answers.append(ask_both_webhooks(sample))
        return answers

    with ThreadPoolExecutor() as pool:
        answers = pool.submit(probe)
        try:
            yield
        finally:
            done.set()
    assert answers.result()
    assert not list(filter(None, answers.result()))


def only_pod(sample):
    """Once its predecessors have wholly gone."""
    return eventually(lambda: len(pods := sample.kube.list("v1", "Pod", sample.namespace)) == 1 and pods[0], "one pod")


def serves(sample, certificate):
    def is_served():
        pods = [pod["status"] for pod in sample.pods()]
        is_ready = len(pods) == 1 and any(each["ready"] for each in pods[0].get("containerStatuses", ()))
        return is_ready and ssl.get_server_certificate((pods[0]["podIP"], 9443), timeout=30).encode() == certificate

    eventually(is_served, "the operator to serve the certificate")


def stored(sample):
    secret = sample.kube.get("v1", "Secret", f"{sample.name}-service-cert", sample.namespace)
    return {key: b64decode(value) for key, value in secret["data"].items()}


def store(sample, data):
    encoded = {key: value and b64encode(value).decode() for key, value in data.items()}
    sample.kube.patch("v1", "Secret", f"{sample.name}-service-cert", sample.namespace, {"data": encoded})


def issued(sample, ago, secret=None):
    """What Leastwise would have put into the Secret back then."""
    host = f"{sample.name}-service.{sample.namespace}"
    return pki.renewed(secret or {}, [host, f"{host}.svc", f"{host}.svc.cluster.local"], datetime.now(UTC) - ago)


def await_successor(sample):
    """Until the Secret has one, and both webhooks trust its authority beside the present one."""

    def is_trusted():
        crd = sample.kube.get("apiextensions.k8s.io/v1", "CustomResourceDefinition", f"notices.{sample.group}")
        admission = "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", f"validate.{sample.group}"
        webhooks = crd["spec"]["conversion"]["webhook"], *sample.kube.get(*admission)["webhooks"]
        bundles, secret = {b64decode(webhook["clientConfig"]["caBundle"]) for webhook in webhooks}, stored(sample)
        return "next.crt" in secret and bundles == {secret["ca.crt"]} and secret

    secret = eventually(is_trusted, "a successor to be trusted")
    assert len(x509.load_pem_x509_certificates(secret["ca.crt"])) == 2
    return secret


def test_both_webhooks_answer_under_a_certificate_that_leastwise_issued(sample):
    assert sample.notice("first")["spec"] == {"message": "Hello"}
    assert ask_both_webhooks(sample) is None
    serves(sample, certificate := stored(sample)["tls.crt"])
    assert x509.load_pem_x509_certificate(certificate).issuer.rfc4514_string().startswith("CN=Leastwise CA")


def test_they_go_on_answering_through_an_upgrade(sample):
    before, secret = only_pod(sample), stored(sample)
    with answering_throughout(sample):
        assert sample.install(bundle_files(sample.name, "1.1.0")).status()["installed_version"] == "1.1.0"
        assert only_pod(sample)["metadata"]["uid"] != before["metadata"]["uid"]
        assert sample.publish("second", message="Again") == {"message": "Again"}
    assert stored(sample) == secret


def test_they_go_on_answering_through_a_whole_rotation(sample):
    store(sample, old := issued(sample, pki.LIFETIME - pki.RENEW_BEFORE + timedelta(days=2)))
    serves(sample, old["tls.crt"])
    eventually(lambda: not ask_both_webhooks(sample), "the webhooks to answer under the aged certificate")
    first = await_successor(sample)
    revisions = sample.client.call("GET", f"{sample.url}revisions/")["results"]

    with answering_throughout(sample):
        # As before the rotation began, so that its first step is probed too.
        store(sample, old | {"next.crt": None, "next.key": None})
        assert await_successor(sample)["next.crt"] != first["next.crt"]
        serves(sample, old["tls.crt"])

        store(sample, due := issued(sample, pki.OVERLAP - TRUSTED_FOR, old))

        def has_changed_over():
            sample.reconcile()  # in place of the resync, which is ten minutes away
            return stored(sample)["tls.crt"] == due["next.crt"]

        eventually(has_changed_over, "the Secret to change over")
        serves(sample, due["next.crt"])
        only_pod(sample)
        sample.reach("Healthy")
    assert len(sample.client.call("GET", f"{sample.url}revisions/")["results"]) == len(revisions)
