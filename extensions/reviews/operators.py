"""What an extension's own bindings hand out, by the revisions that are on the cluster."""

from typing import Any

from extensions.manifests.contents import pod_template
from extensions.manifests.objects import ObjectKey
from extensions.models import Extension, Revision
from extensions.rbac.objects import Account, bound_role, is_binding
from extensions.rbac.rules import Permission, PermissionSet, permissions_of, scoped_rules


def operator_rights(extension: Extension) -> dict[str, Any]:
    """Its `rules`, and the `other_roles` that it binds, whose rules only the cluster knows."""
    permissions: set[Permission] = set()
    others = set()
    for revision in _on_the_cluster(extension):
        objects = {ObjectKey.of(manifest): manifest for manifest in revision.manifests}
        for key in filter(is_binding, objects):
            role_key = bound_role(objects[key])
            role = objects.get(role_key)
            if role and not role.get("aggregationRule"):
                permissions.update(permissions_of(role.get("rules"), key.namespace))
            else:
                others.add((key.namespace, f"{role_key.kind} {role_key.name}"))
    return {
        "rules": scoped_rules(PermissionSet(permissions).narrowest()),
        "other_roles": [{"namespace": namespace, "role": role} for namespace, role in sorted(others)],
    }


def operator_accounts(extension: Extension) -> set[Account]:
    """Those that it ships, and those that its pods run as."""
    accounts = set()
    for manifest in (manifest for revision in _on_the_cluster(extension) for manifest in revision.manifests):
        key = ObjectKey.of(manifest)
        if (key.group, key.kind) == ("", "ServiceAccount"):
            accounts.add(Account(key.namespace, key.name))
        elif template := pod_template(manifest):
            pod = template.get("spec") or {}
            accounts.add(
                Account(key.namespace, pod.get("serviceAccountName") or pod.get("serviceAccount") or "default")
            )
    return accounts


def _on_the_cluster(extension: Extension) -> set[Revision]:
    return set(filter(None, (extension.applied_revision, extension.installed_revision)))
