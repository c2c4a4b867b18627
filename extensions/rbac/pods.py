"""What a bundle's pods reach beyond their containers: an account, the node, and Secrets of others."""

import posixpath
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import PurePosixPath
from typing import NamedTuple, Self

from extensions.manifests.contents import containers, pod_template
from extensions.manifests.kinds import is_namespace
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.contents import Contents, Fields, account_name, at, entries

_LOOSENINGS = (
    ("allowPrivilegeEscalation", True),
    ("appArmorProfile.type", "Unconfined"),
    ("procMount", "Unmasked"),
    ("runAsUser", 0),
    ("seLinuxOptions.type", "spc_t"),
    ("seccompProfile.type", "Unconfined"),
)

OPENING_KINDS = {
    ("", "PersistentVolume"): "can give pods a node's files or someone else's disk",
    ("security.openshift.io", "SecurityContextConstraints"): "decides what pods may do on the nodes",
}


class PodAccess(StrEnum):
    ACCOUNT = "runs as ServiceAccount {}"
    TOKENLESS_ACCOUNT = "runs as ServiceAccount {}, without its token"
    TOKEN = "holds a token of ServiceAccount {}"  # noqa: S105
    SECRET = "reads Secret {}, which is not in the bundle"  # noqa: S105
    PRIVILEGED = "runs a privileged container"
    CAPABILITY = "adds the capability {}"
    UNCONFINED = "sets {}"
    HOST_NAMESPACE = "shares a namespace of the node ({})"
    HOST_PORT = "listens on the node's port {}"
    HOST_READ = "reads the node's path {}"
    HOST_WRITE = "writes the node's path {}"


class PodRight(NamedTuple):
    access: PodAccess
    detail: str = ""

    def covers(self, other: Self) -> bool:
        match self.access, other.access:
            case (PodAccess.HOST_WRITE, PodAccess.HOST_WRITE | PodAccess.HOST_READ) | (
                PodAccess.HOST_READ,
                PodAccess.HOST_READ,
            ):
                return PurePosixPath(other.detail).is_relative_to(self.detail)
            case PodAccess.PRIVILEGED, PodAccess.CAPABILITY | PodAccess.UNCONFINED:
                return True
            case PodAccess.CAPABILITY, PodAccess.CAPABILITY:
                return self.detail in ("ALL", other.detail)
            case PodAccess.ACCOUNT, PodAccess.TOKENLESS_ACCOUNT:
                return self.detail == other.detail
        return self == other

    def __str__(self) -> str:
        return self.access.format(self.detail)


PodRights = dict[ObjectKey, set[PodRight]]


def pod_rights(manifests: Sequence[Manifest]) -> PodRights:
    """By workload. A token Secret counts as one, since any pod of the bundle may mount it."""
    contents = Contents(manifests)
    shipped = contents.objects
    rights: PodRights = {}
    for key, manifest in shipped.items():
        if key[:2] == ("", "Secret") and manifest.get("type") == "kubernetes.io/service-account-token":
            account = (manifest["metadata"].get("annotations") or {}).get("kubernetes.io/service-account.name")
            rights[key] = {PodRight(PodAccess.TOKEN, f"{key.namespace}/{account}")}
        elif template := pod_template(manifest):
            pod = template.get("spec") or {}
            secrets = {ObjectKey("", "Secret", key.namespace, name) for name in _secret_names(pod)} - shipped.keys()
            rights[key] = {_account(pod, key.namespace, contents), *_privileges(pod), *_host_access(pod)}
            rights[key] |= {PodRight(PodAccess.SECRET, f"{secret.namespace}/{secret.name}") for secret in secrets}
    return rights


def pod_rights_beyond(before: PodRights, after: PodRights) -> PodRights:
    """A workload under a new name gains nothing if one that vanished had all of its rights."""
    vanished = [rights for key, rights in before.items() if key not in after]
    return {
        key: gained
        for key, rights in sorted(after.items())
        if (gained := _uncovered(rights, before.get(key, set())))
        and (key in before or all(_uncovered(rights, renamed) for renamed in vanished))
    }


def _uncovered(rights: set[PodRight], had: set[PodRight]) -> set[PodRight]:
    return {right for right in rights - had if not any(held.covers(right) for held in had)}


def _account(pod: Fields, namespace: str, contents: Contents) -> PodRight:
    projects_token = any(source.get("serviceAccountToken") for source in _projections(pod))
    has_token = contents.mounts_token(pod, namespace) or projects_token
    return PodRight(PodAccess.ACCOUNT if has_token else PodAccess.TOKENLESS_ACCOUNT, f"{namespace}/{account_name(pod)}")


def _privileges(pod: Fields) -> Iterator[PodRight]:
    for holder in (pod, *containers(pod)):
        context = at(holder, "securityContext") or {}
        if at(context, "privileged") or at(context, "windowsOptions", "hostProcess"):
            yield PodRight(PodAccess.PRIVILEGED)
        added = at(context, "capabilities", "add")
        for capability in added if isinstance(added, list) else ():
            yield PodRight(PodAccess.CAPABILITY, str(capability).upper().removeprefix("CAP_"))
        for path, value in _LOOSENINGS:
            if at(context, *path.split(".")) == value:
                yield PodRight(PodAccess.UNCONFINED, f"{path} to {str(value).lower()}")


def _host_access(pod: Fields) -> Iterator[PodRight]:
    yield from (
        PodRight(PodAccess.HOST_NAMESPACE, name) for name in ("hostIPC", "hostNetwork", "hostPID") if pod.get(name)
    )
    for port in _in_containers(pod, "ports"):
        if port.get("hostPort"):
            yield PodRight(PodAccess.HOST_PORT, f"{port['hostPort']}/{port.get('protocol') or 'TCP'}")
    written = [mount.get("name") for mount in _in_containers(pod, "volumeMounts") if not mount.get("readOnly")]
    for volume in entries(pod.get("volumes")):
        if path := at(volume, "hostPath", "path"):
            access = PodAccess.HOST_WRITE if volume.get("name") in written else PodAccess.HOST_READ
            yield PodRight(access, posixpath.normpath("/" + str(path).lstrip("/")))


def _secret_names(pod: Fields) -> set[str]:
    sources = [source for volume in entries(pod.get("volumes")) for source in volume.values()]
    names = [
        *(at(source, "secretName") for source in sources),
        *(at(source, field, "name") for source in sources for field in ("secretRef", "nodePublishSecretRef")),
        *(at(source, "secret", "name") for source in _projections(pod)),
        *(at(variable, "valueFrom", "secretKeyRef", "name") for variable in _in_containers(pod, "env")),
        *(at(source, "secretRef", "name") for source in _in_containers(pod, "envFrom")),
        *(at(entry, "name") for entry in entries(pod.get("imagePullSecrets"))),
    ]
    return {str(name) for name in names if name}


def _projections(pod: Fields) -> list[Fields]:
    volumes = entries(pod.get("volumes"))
    return [source for volume in volumes for source in entries(at(volume, "projected", "sources"))]


def _in_containers(pod: Fields, field: str) -> list[Fields]:
    return [entry for container in containers(pod) for entry in entries(container.get(field))]


def opens_nodes(key: ObjectKey) -> bool:
    return key[:2] in OPENING_KINDS or is_namespace(key)
