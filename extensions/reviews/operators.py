"""What an extension's own bindings hand out: by the revisions on the cluster, and live where its installer may read."""

from collections.abc import Collection, Iterator
from functools import cached_property
from typing import Any

from extensions.kube.discovery import Locator
from extensions.kube.errors import ForbiddenError
from extensions.kube.installer import InstallerClient
from extensions.kube.rights import InstallerRights
from extensions.manifests.contents import pod_template
from extensions.manifests.objects import Manifest, ObjectKey
from extensions.models import Extension, Revision
from extensions.rbac.objects import RBAC_GROUP, Account, bound_role, is_binding, username_of
from extensions.rbac.risks import reads_secrets
from extensions.rbac.rules import Permission, PermissionSet, permissions_of, scoped_rules

RBAC_API_VERSION = f"{RBAC_GROUP}/v1"
EVERY_NAMESPACE = "*"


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


class LiveBindings:
    """It lives for one survey, and asks nothing that the installer's rules do not allow."""

    def __init__(self, installer: InstallerClient, holdings: InstallerRights, namespaces: Collection[str]) -> None:
        self._installer, self._holdings, self._namespaces = installer, holdings, namespaces
        self._roles: dict[ObjectKey, Manifest | None] = {}
        self._collections: dict[Locator, dict[str, Manifest]] = {}

    def secret_rights(self, accounts: Collection[Account]) -> dict[str, Any]:
        """The `rules` by which they read Secrets, the `other_roles` that could not be read, and the `scopes` read."""
        permissions: set[Permission] = set()
        unread = set()
        usernames = {account.username for account in accounts}
        groups = {"system:authenticated", "system:serviceaccounts"} if accounts else set()
        groups |= {f"system:serviceaccounts:{account.namespace}" for account in accounts}
        for binding in (binding for listed in self._by_scope.values() for binding in listed):
            namespace, subjects = ObjectKey.of(binding).namespace, binding.get("subjects") or ()
            is_named = any(username_of(subject, namespace) in usernames for subject in subjects)
            if not is_named and not any(each["kind"] == "Group" and each["name"] in groups for each in subjects):
                continue
            if (role := self._role(key := bound_role(binding))) is not None:
                permissions.update(permissions_of(role.get("rules"), namespace))
            elif is_named:  # every cluster binds roles to the groups, and other teams may have named some of them
                unread.add((namespace, f"{key.kind} {key.name}"))
        reading = PermissionSet(each for each in permissions if reads_secrets([each], each.namespace))
        return {
            "rules": scoped_rules(reading.narrowest()),
            "other_roles": [{"namespace": namespace, "role": role} for namespace, role in sorted(unread)],
            "scopes": sorted(self._by_scope),
        }

    @cached_property
    def _by_scope(self) -> dict[str, list[Manifest]]:
        listed = {}
        for scope, locator in self._listable():
            kind = "RoleBinding" if scope else "ClusterRoleBinding"
            try:
                listed[scope] = [
                    {"apiVersion": RBAC_API_VERSION, "kind": kind} | item for item in self._installer.every(locator)
                ]
            except ForbiddenError:  # the right went since it was listed
                continue
        return listed

    def _listable(self) -> Iterator[tuple[str, Locator]]:
        if self._holds("list", cluster_wide := Locator(RBAC_API_VERSION, "clusterrolebindings")):
            yield "", cluster_wide
        if self._holds("list", everywhere := Locator(RBAC_API_VERSION, "rolebindings")):
            yield EVERY_NAMESPACE, everywhere
            return
        for namespace in self._namespaces:
            if self._holds("list", there := everywhere._replace(namespace=namespace)):
                yield namespace, there

    def _role(self, key: ObjectKey) -> Manifest | None:
        """None where it may not be read. One that does not exist is empty."""
        if key not in self._roles:
            locator = Locator(RBAC_API_VERSION, f"{key.kind.lower()}s", key.namespace, key.name)
            try:
                self._roles[key] = self._read(locator)
            except ForbiddenError:
                self._roles[key] = None
        return self._roles[key]

    def _read(self, role: Locator) -> Manifest | None:
        if self._holds("get", role):
            return self._installer.get(role) or {}
        # The grant lets an installer list roles in order to watch its own, and get only those.
        if self._holds("list", collection := role._replace(name="")):
            return self._listed(collection).get(role.name, {})
        return None

    def _listed(self, collection: Locator) -> dict[str, Manifest]:
        if collection not in self._collections:
            self._collections[collection] = {
                role["metadata"]["name"]: role for role in self._installer.every(collection)
            }
        return self._collections[collection]

    def _holds(self, verb: str, at: Locator) -> bool:
        scope = at.namespace if at.namespace in self._namespaces else ""
        wanted = Permission(namespace=scope, verb=verb, group=RBAC_GROUP, resource=at.plural, name=at.name or None)
        return self._holdings.listed(scope).covers(wanted)
