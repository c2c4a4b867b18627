"""Fields that cannot change, and which objects may be deleted and made again because of one."""

from extensions.manifests.kinds import holds_user_data
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import Path, value_at
from extensions.manifests.schemas.builtin import structs

SELECTOR = "spec.selector"
# Plans predict from this table. When applying, the API server has the last word.
IMMUTABLE = {
    "ClusterRoleBinding": ("roleRef",),
    "DaemonSet": (SELECTOR,),
    "Deployment": (SELECTOR,),
    "Job": (SELECTOR, "spec.template", "spec.completions"),
    "PriorityClass": ("value", "preemptionPolicy"),
    "RoleBinding": ("roleRef",),
    "Secret": ("type",),
    "Service": ("spec.clusterIP",),
    "StatefulSet": (SELECTOR, "spec.serviceName", "spec.volumeClaimTemplates", "spec.podManagementPolicy"),
    "StorageClass": ("provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"),
}
SEALABLE = ("data", "stringData", "binaryData", "immutable")  # fixed once `immutable` is true
CLUSTER_IP: Path = ("spec", "clusterIP")


def may_be_recreated(manifest: Manifest) -> bool:
    """Never where deleting could take users' data along, which includes any custom resource."""
    return any(structs(manifest)) and not holds_user_data(ObjectKey.of(manifest))


def immutable_changes(before: Manifest, after: Manifest) -> list[str]:
    return [".".join(path) for path in immutable_paths(before) if value_at(before, path) != value_at(after, path)]


def immutable_paths(manifest: Manifest) -> list[Path]:
    fields = (*IMMUTABLE.get(manifest["kind"], ()), *(SEALABLE if manifest.get("immutable") else ()))
    return [tuple(field.split(".")) for field in fields]
