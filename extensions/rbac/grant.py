"""What a cluster administrator applies: the grant of an extension, and the identity of Leastwise itself."""

from collections.abc import Collection, Iterable

from extensions.manifests.objects import Manifest
from extensions.manifests.phases import in_apply_order
from extensions.manifests.values import digest
from extensions.rbac.needs import Installation, Need, Purpose, impersonating
from extensions.rbac.objects import Account, account_object, namespace_object, role_and_binding
from extensions.rbac.rules import Permission, PermissionSet, rules_by_namespace, scoped_rules

RESERVED_PREFIX = "leastwise:"
LOCK_PREFIX = "leastwise.lock."  # the name of an admission policy can have no colon
GRANT_LABEL = "leastwise.io/grant"

WRITE_EVENTS = {"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create", "patch"]}
TOKEN_LIFETIME = "72h"  # noqa: S105


def grant_manifests(needs: Iterable[Need], installation: Installation, *, rbac_only: bool = False) -> list[Manifest]:
    """`rbac_only` leaves out the namespaces and the account, so that deleting the result only revokes."""
    account = installation.account
    permissions = {need.permission for need in needs}
    manifests = _roles(installation, "installer", PermissionSet(permissions).narrowest(), account.username)
    if installation.control_plane:
        manifests += _roles(
            installation, "impersonate", [impersonating(account).permission], installation.control_plane
        )
    if not rbac_only:
        namespaces = {permission.namespace for permission in permissions} - {"", "kube-system"}
        manifests += [*map(namespace_object, sorted(namespaces)), account_object(account)]
    return in_apply_order(manifests)


def supplement_manifests(missing: Collection[Need], installation: Installation) -> list[Manifest]:
    """RBAC for just these needs. It is named by its content, so it replaces nothing that the account has."""
    impersonation = {need.permission for need in missing if need.purpose is Purpose.IMPERSONATE}
    permissions = PermissionSet({need.permission for need in missing} - impersonation).narrowest()
    purpose = f"missing-{digest(scoped_rules(permissions))[-8:]}"
    return in_apply_order(
        _roles(installation, purpose, permissions, installation.account.username)
        + _roles(installation, "impersonate", impersonation, installation.control_plane)
    )


def field_manager(extension: str) -> str:
    """One per extension, so that no grant strips what another set on a shared namespace or account."""
    return f"leastwise-grant-{extension}"


def _roles(
    installation: Installation, purpose: str, permissions: Iterable[Permission], username: str
) -> list[Manifest]:
    name = f"{RESERVED_PREFIX}{installation.extension}:{purpose}"
    return [
        manifest | {"metadata": manifest["metadata"] | {"labels": {GRANT_LABEL: installation.extension}}}
        for namespace, rules in rules_by_namespace(permissions).items()
        for manifest in role_and_binding(name, namespace, rules, username)
    ]


def identity_manifests(
    namespace: str = "leastwise", name: str = "leastwise", *, renewing: bool = False
) -> list[Manifest]:
    """With `renewing`, the account may ask for its own tokens, and gets no Secret with a lasting one."""
    account = Account(namespace, name)
    events = role_and_binding("leastwise:events", namespace, [WRITE_EVENTS], account.username)
    credential = _renewal(account) if renewing else [_lasting_token(account)]
    return [namespace_object(namespace), account_object(account), *credential, *events]


def _renewal(account: Account) -> list[Manifest]:
    rule = {
        "apiGroups": [""],
        "resources": ["serviceaccounts/token"],
        "resourceNames": [account.name],
        "verbs": ["create"],
    }
    return list(role_and_binding("leastwise:renewal", account.namespace, [rule], account.username))


def _lasting_token(account: Account) -> Manifest:
    namespace, name = account
    return {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/service-account-token",
        "metadata": {
            "name": f"{name}-token",
            "namespace": namespace,
            "annotations": {"kubernetes.io/service-account.name": name},
        },
    }
