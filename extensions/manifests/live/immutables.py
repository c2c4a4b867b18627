"""Fields that cannot change, and which objects may be deleted and made again because of one."""

from extensions.apply.replacement import with_leftovers
from extensions.manifests.kinds import holds_user_data, is_stateful_set
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.manifests.paths import ABSENT, Path, is_under, value_at, without
from extensions.manifests.schemas.builtin import structs
from extensions.manifests.values import merge_patch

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
    return [".".join(path) for path in _immutable_paths(before) if value_at(before, path) != value_at(after, path)]


def with_immutables_of(live: Manifest, manifest: Manifest) -> Manifest:
    """The nearest thing to the manifest that the live object could become."""
    for path in _immutable_paths(live):
        is_set = value_at(live, path) is not ABSENT
        manifest = with_leftovers(manifest, live, [path]) if is_set else without(manifest, path)
    selected = value_at(live, ("spec", "selector", "matchLabels"))
    if selected is not ABSENT:
        manifest = merge_patch(manifest, {"spec": {"template": {"metadata": {"labels": selected}}}})
    return manifest


def stays_headless(live: Manifest, manifest: Manifest, ignored: list[Path]) -> bool:
    """The API server takes a Service that names no address, and silently leaves it with the `None` that it has."""
    if ObjectKey.of(live)[:2] != ("", "Service") or any(is_under(CLUSTER_IP, path) for path in ignored):
        return False
    spec = manifest.get("spec") or {}
    wants_none = "None" in (spec.get("clusterIP"), *(spec.get("clusterIPs") or ()))
    return value_at(live, CLUSTER_IP) == "None" and not wants_none and spec.get("type") != "ExternalName"


def keeps_pods(live: Manifest, manifest: Manifest) -> bool:
    """Whether a StatefulSet that is made anew can take over the running pods of this one."""

    def identity(stateful_set: Manifest) -> tuple[object, ...]:
        spec = stateful_set["spec"]
        claims = {template["metadata"]["name"] for template in spec.get("volumeClaimTemplates") or ()}
        return spec["selector"], spec.get("serviceName") or "", claims

    return is_stateful_set(ObjectKey.of(live)) and identity(live) == identity(manifest)


def _immutable_paths(manifest: Manifest) -> list[Path]:
    fields = (*IMMUTABLE.get(manifest["kind"], ()), *(SEALABLE if manifest.get("immutable") else ()))
    return [tuple(field.split(".")) for field in fields]
