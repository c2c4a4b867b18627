"""The order in which objects are applied, so that each finds what it needs."""

from collections.abc import Iterable
from enum import IntEnum, auto

from extensions.manifests.objects import Manifest, ObjectKey


class Phase(IntEnum):
    NAMESPACES = auto()
    IDENTITIES = auto()  # and the policies that must hold before any pod starts
    CONFIGURATION = auto()  # and storage
    CRDS = auto()
    ROLES = auto()
    BINDINGS = auto()
    SERVICES = auto()  # and the certificates that workloads mount
    WORKLOADS = auto()
    ADMISSION = auto()
    OTHER = auto()


_KINDS: dict[Phase, dict[str, tuple[str, ...]]] = {
    Phase.NAMESPACES: {"": ("Namespace",)},
    Phase.IDENTITIES: {
        "": ("LimitRange", "ResourceQuota", "ServiceAccount"),
        "networking.k8s.io": ("NetworkPolicy",),
        "node.k8s.io": ("RuntimeClass",),
        "policy": ("PodDisruptionBudget",),
        "scheduling.k8s.io": ("PriorityClass",),
        "security.openshift.io": ("SecurityContextConstraints",),
    },
    Phase.CONFIGURATION: {
        "": ("ConfigMap", "PersistentVolume", "PersistentVolumeClaim", "Secret"),
        "storage.k8s.io": ("CSIDriver", "StorageClass", "VolumeAttributesClass"),
    },
    Phase.CRDS: {"apiextensions.k8s.io": ("CustomResourceDefinition",)},
    Phase.ROLES: {"rbac.authorization.k8s.io": ("ClusterRole", "Role")},
    Phase.BINDINGS: {"rbac.authorization.k8s.io": ("ClusterRoleBinding", "RoleBinding")},
    Phase.SERVICES: {"": ("Service",), "cert-manager.io": ("Certificate", "Issuer")},
    Phase.WORKLOADS: {
        "": ("Pod", "ReplicationController"),
        "apps": ("DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"),
        "batch": ("CronJob", "Job"),
    },
    Phase.ADMISSION: {
        "admissionregistration.k8s.io": (
            "MutatingAdmissionPolicy",
            "MutatingAdmissionPolicyBinding",
            "MutatingWebhookConfiguration",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding",
            "ValidatingWebhookConfiguration",
        ),
        "apiregistration.k8s.io": ("APIService",),
    },
}
_PHASES = {(group, kind): phase for phase, groups in _KINDS.items() for group in groups for kind in groups[group]}


def phase_of(group: str, kind: str) -> Phase:
    return _PHASES.get((group, kind), Phase.OTHER)


def batch_of(key: ObjectKey) -> tuple[Phase, str]:
    """Those with the same go at once. In the last phases a kind can need another, as a binding does its policy."""
    phase = phase_of(key.group, key.kind)
    return phase, key.kind if phase >= Phase.ADMISSION else ""


def in_apply_order(objects: Iterable[Manifest]) -> list[Manifest]:
    """Sorted by phase and then by identity, so the order does not depend on how files were named."""
    return sorted(objects, key=_position)


def _position(manifest: Manifest) -> tuple[Phase, ObjectKey]:
    key = ObjectKey.of(manifest)
    return phase_of(key.group, key.kind), key
