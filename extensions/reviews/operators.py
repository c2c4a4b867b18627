"""What an extension's own bindings hand out, by the revisions that are on the cluster or may be applied."""

from typing import Any

from extensions.manifests.identity import ObjectKey
from extensions.models import Extension
from extensions.rbac.objects import bound_role, is_binding
from extensions.rbac.rules import Permission, PermissionSet, permissions_of, scoped_rules


def operator_rights(extension: Extension) -> dict[str, Any]:
    """Its `rules`, and the `other_roles` that it binds, whose rules only the cluster knows."""
    permissions: set[Permission] = set()
    others = set()
    for revision in filter(None, {extension.target_revision, extension.applied_revision, extension.installed_revision}):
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
