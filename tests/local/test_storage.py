"""The sandbox's provisioner, with the real binder."""

import stat
import uuid

import pytest

from controlplane.local.sandbox import storage
from controlplane.local.sandbox.kubelet import SIMULATE
from tests.support import until
from tests.support.bundles import claim, manifest


@pytest.fixture
def name():
    return f"storage-{uuid.uuid4().hex[:8]}"


def ask(kube, name, annotations=None, **spec):
    kube.apply(claim(**spec) | {"metadata": {"name": name, "namespace": "default", "annotations": annotations}})


def live(kube, name):
    return kube.get("v1", "PersistentVolumeClaim", name, "default")


def bound_volume(kube, name):
    until(lambda: live(kube, name)["status"]["phase"] == "Bound", "the claim to be bound")
    return live(kube, name)["spec"]["volumeName"]


def add_class(kube, name, **fields):
    kube.apply(manifest("storage.k8s.io/v1", "StorageClass", name, provisioner="example.com/disks", **fields))


def test_a_claim_gets_a_folder_that_any_pod_may_write_and_that_goes_with_it(kube, name):
    ask(kube, name, size="3Gi")

    volume = bound_volume(kube, name)

    spec, folder = kube.get("v1", "PersistentVolume", volume)["spec"], kube.folder / "node/volumes" / volume
    assert (spec["hostPath"]["path"], spec["capacity"]) == (f"/var/lib/volumes/{volume}", {"storage": "3Gi"})
    assert stat.S_IMODE(folder.stat().st_mode) == 0o777

    (folder / "data").write_text("rows")
    kube.delete("v1", "PersistentVolumeClaim", name, "default")
    until(lambda: not folder.exists() and not kube.get("v1", "PersistentVolume", volume), "the volume to go")


def test_a_retained_volume_outlives_its_claim(kube, name):
    add_class(kube, name, reclaimPolicy="Retain")
    ask(kube, name, storageClassName=name)
    ask(kube, f"{name}-later")
    kept, later = bound_volume(kube, name), bound_volume(kube, f"{name}-later")

    kube.delete("v1", "PersistentVolumeClaim", name, "default")
    until(lambda: kube.get("v1", "PersistentVolume", kept)["status"]["phase"] == "Released", "the release")
    kube.delete("v1", "PersistentVolumeClaim", f"{name}-later", "default")
    until(lambda: not kube.get("v1", "PersistentVolume", later), "the provisioner to have passed it")

    assert kube.get("v1", "PersistentVolume", kept)
    assert (kube.folder / storage.VOLUMES / kept).is_dir()


def test_a_claim_that_waits_for_its_first_consumer_is_bound_when_a_pod_uses_it(kube, name):
    add_class(kube, name, volumeBindingMode="WaitForFirstConsumer")
    ask(kube, name, storageClassName=name)
    ask(kube, f"{name}-later")
    bound_volume(kube, f"{name}-later")
    assert live(kube, name)["status"]["phase"] == "Pending"

    spec = {
        "containers": [{"name": "main", "image": "example.invalid/main"}],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": name}}],
    }
    kube.apply(manifest("v1", "Pod", name, "default", spec=spec))

    until(lambda: kube.get("v1", "Pod", name, "default")["status"]["phase"] == "Running", "the pod to run")
    assert live(kube, name)["status"]["phase"] == "Bound"


def test_beside_a_real_node_the_claims_of_another_driver_are_left_to_it(kube, name):
    add_class(kube, name)
    ask(kube, name, {SIMULATE: "false"}, storageClassName=name)  # or the running provisioner would serve it
    asked = until(
        lambda: storage.ASKED_OF in (now := live(kube, name))["metadata"]["annotations"] and now, "the binder"
    )
    del asked["metadata"]["annotations"][SIMULATE]

    storage.provision(kube, asked, every_driver=False)

    assert not kube.get("v1", "PersistentVolume", f"pvc-{asked['metadata']['uid']}")
