"""Fields that cannot change, and which objects may be deleted and made again because of one."""

from extensions.manifests.api_fields import structs
from extensions.manifests.identity import Manifest, ObjectKey
from extensions.manifests.paths import value_at
from extensions.manifests.retention import holds_user_data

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


def may_be_recreated(manifest: Manifest) -> bool:
    """Never where deleting could take users' data along, which includes any custom resource."""
    return any(structs(manifest)) and not holds_user_data(ObjectKey.of(manifest))


def immutable_changes(before: Manifest, after: Manifest) -> list[str]:
    fields = (*IMMUTABLE.get(before["kind"], ()), *(SEALABLE if before.get("immutable") else ()))
    paths = {field: tuple(field.split(".")) for field in fields}
    return [field for field, path in paths.items() if value_at(before, path) != value_at(after, path)]
