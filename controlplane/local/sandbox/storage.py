"""Provisions a folder of the node for each claim, as a storage driver would. The real binder does the rest."""

import os
import shutil
import sys
import threading
from functools import partial
from pathlib import Path, PurePosixPath

from controlplane.local.host import is_root
from controlplane.local.sandbox.admin import Administrator, Json, keep_following
from controlplane.local.sandbox.kubelet import is_held
from controlplane.local.sandbox.node.namespaces import FIRST_ID
from controlplane.local.supervisor import Service, python

PROVISIONER = "sandbox.leastwise.io/host-path"
STORAGE_CLASS: Json = {
    "metadata": {"name": "sandbox", "annotations": {"storageclass.kubernetes.io/is-default-class": "true"}},
    "provisioner": PROVISIONER,
}
# One folder, as the sandbox's folder holds it and as a real node sees it.
VOLUMES = Path("node/volumes")
VOLUMES_ON_NODE = PurePosixPath("/var/lib/volumes")

# The binder sets the first once a claim needs a new volume, and leaves the disposal of a volume to the second.
ASKED_OF = "volume.kubernetes.io/storage-provisioner"
PROVISIONED_BY = "pv.kubernetes.io/provisioned-by"
EVERY_DRIVER = "--every-driver"

CLASSES = "/apis/storage.k8s.io/v1/storageclasses"
CLAIMS = "/api/v1/persistentvolumeclaims"
PERSISTENT_VOLUMES = "/api/v1/persistentvolumes"


def service(admin_kubeconfig: Path, *, every_driver: bool) -> Service:
    """`every_driver` serves the classes of other drivers too, for a node on which their own pods do nothing."""
    options = [EVERY_DRIVER] if every_driver else []
    return Service("provisioner", python(__name__, admin_kubeconfig, *options), admin_kubeconfig.parent)


def create_default_class(cluster: Administrator) -> None:
    """One that exists stays as it is, since its administrator may have made another the default."""
    cluster.attempt("POST", CLASSES, STORAGE_CLASS)


def provision(cluster: Administrator, claim: Json, *, every_driver: bool) -> None:
    metadata, spec = claim["metadata"], claim["spec"]
    driver = metadata.get("annotations", {}).get(ASKED_OF)
    is_ours = driver == PROVISIONER or (driver and every_driver)
    if not is_ours or spec.get("volumeName") or "deletionTimestamp" in metadata or is_held(claim):
        return
    if storage_class := cluster.attempt("GET", f"{CLASSES}/{spec.get('storageClassName')}"):
        volume = _volume_for(claim, storage_class)
        _make_folder(VOLUMES / volume["metadata"]["name"])
        cluster.attempt("POST", PERSISTENT_VOLUMES, volume)


def reclaim(cluster: Administrator, volume: Json) -> None:
    metadata = volume["metadata"]
    is_ours = metadata.get("annotations", {}).get(PROVISIONED_BY) == PROVISIONER
    is_disposable = volume["spec"]["persistentVolumeReclaimPolicy"] == "Delete"
    if is_ours and is_disposable and volume["status"]["phase"] == "Released":
        # The data goes last, and only if nobody has changed the volume since, perhaps in order to keep it.
        unchanged = {"preconditions": {"resourceVersion": metadata["resourceVersion"]}}
        if cluster.attempt("DELETE", f"{PERSISTENT_VOLUMES}/{metadata['name']}", unchanged):
            shutil.rmtree(VOLUMES / metadata["name"], ignore_errors=True)


def _volume_for(claim: Json, storage_class: Json) -> Json:
    metadata, spec = claim["metadata"], claim["spec"]
    name = f"pvc-{metadata['uid']}"
    return {
        "metadata": {"name": name, "annotations": {PROVISIONED_BY: PROVISIONER}},
        "spec": {
            "claimRef": {field: metadata[field] for field in ("namespace", "name", "uid")},
            "capacity": {"storage": spec["resources"]["requests"]["storage"]},
            "accessModes": spec["accessModes"],
            "volumeMode": spec["volumeMode"],
            "storageClassName": storage_class["metadata"]["name"],
            "persistentVolumeReclaimPolicy": storage_class["reclaimPolicy"],
            "hostPath": {"path": str(VOLUMES_ON_NODE / name), "type": "DirectoryOrCreate"},
        },
    }


def _make_folder(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o777)  # a pod may run as anyone, and the kubelet applies no fsGroup to a hostPath
    if is_root():
        os.chown(folder, FIRST_ID, FIRST_ID)


def main(admin_kubeconfig: Path, *, every_driver: bool) -> None:
    cluster = Administrator(admin_kubeconfig)
    threading.Thread(target=keep_following, args=[cluster, PERSISTENT_VOLUMES, reclaim], daemon=True).start()
    keep_following(cluster, CLAIMS, partial(provision, every_driver=every_driver))


if __name__ == "__main__":
    main(Path(sys.argv[1]), every_driver=EVERY_DRIVER in sys.argv)
