"""Building and recognising RBAC objects."""

from collections.abc import Iterator

from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.rules import Rule
from extensions.rbac.subjects import RBAC_GROUP, Account, subject_for


def is_role(key: ObjectKey) -> bool:
    return key.group == RBAC_GROUP and key.kind in ("Role", "ClusterRole")


def is_binding(key: ObjectKey) -> bool:
    return key.group == RBAC_GROUP and key.kind in ("RoleBinding", "ClusterRoleBinding")


def bound_role(binding: Manifest) -> ObjectKey:
    reference = binding["roleRef"]
    namespace = ObjectKey.of(binding).namespace if reference["kind"] == "Role" else ""
    return ObjectKey(RBAC_GROUP, reference["kind"], namespace, reference["name"])


def role_and_binding(name: str, namespace: str, rules: list[Rule], username: str) -> Iterator[Manifest]:
    """A Role, or for no namespace a ClusterRole, and its binding to one user."""
    kind = "Role" if namespace else "ClusterRole"
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    yield {"apiVersion": f"{RBAC_GROUP}/v1", "kind": kind, "metadata": dict(metadata), "rules": rules}
    yield {
        "apiVersion": f"{RBAC_GROUP}/v1",
        "kind": f"{kind}Binding",
        "metadata": metadata,
        "roleRef": {"apiGroup": RBAC_GROUP, "kind": kind, "name": name},
        "subjects": [subject_for(username)],
    }


def namespace_object(name: str) -> Manifest:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}}


def account_object(account: Account) -> Manifest:
    metadata = {"name": account.name, "namespace": account.namespace}
    return {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}
