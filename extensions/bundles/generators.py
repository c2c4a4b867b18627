"""Makes the objects that a registry+v1 bundle describes, as OLMv0 would."""

import hashlib
from collections.abc import Callable, Iterator
from copy import deepcopy
from typing import Any

from extensions.bundles.fields import RBAC
from extensions.bundles.model import Bundle, Permission, RenderOptions
from extensions.bundles.modes import ALL_NAMESPACES, Scope
from extensions.manifests.identity import Manifest
from extensions.manifests.names import MAX_SUBDOMAIN_LENGTH

Rule = dict[str, Any]
Generator = Callable[[Bundle, RenderOptions, Scope], Iterator[Manifest]]

_READ_NAMESPACES: Rule = {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]}


def role_name(extension: str, account: str) -> str:
    """Names an account's generated roles and bindings, the same in every version and mode.

    Neither part can hold a colon, so no two pairs share a name. The fixed first part keeps an extension
    named `system` or `leastwise` away from those prefixes.
    """
    name = f"extension:{extension}:{account}"
    if len(name) <= MAX_SUBDOMAIN_LENGTH:
        return name
    suffix = f":{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return name[: MAX_SUBDOMAIN_LENGTH - len(suffix)] + suffix


def service_accounts(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
    for account in bundle.csv.accounts:
        if account != "default":  # Kubernetes makes that one
            metadata = {"name": account, "namespace": options.namespace}
            yield {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}


def roles(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
    """`permissions` hold in each watched namespace and also at home, where leader election happens."""
    for account in bundle.csv.accounts:
        # Kubernetes refuses a URL rule in a Role, where it would allow nothing.
        rules = [rule for rule in _rules_of(account, bundle.csv.permissions) if not rule.get("nonResourceURLs")]
        for namespace in sorted({options.namespace, *scope.watched}):
            yield from _role_and_binding(options, account, rules, namespace)


def cluster_roles(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
    """`clusterPermissions`, and `permissions` too where every namespace is watched."""
    permissions = list(bundle.csv.cluster_permissions)
    if scope.mode == ALL_NAMESPACES:
        permissions += [Permission(account, [*rules, _READ_NAMESPACES]) for account, rules in bundle.csv.permissions]
    for account in bundle.csv.accounts:
        yield from _role_and_binding(options, account, _rules_of(account, permissions), namespace=None)


def deployments(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
    for entry in deepcopy(bundle.csv.deployments):
        spec = entry["spec"] | {"revisionHistoryLimit": 1}
        pod_metadata = spec["template"].setdefault("metadata", {})
        pod_metadata["annotations"] = {
            **pod_metadata.get("annotations", {}),
            **bundle.csv.annotations,
            # Operators read these two through the downward API.
            "olm.operatorNamespace": options.namespace,
            "olm.targetNamespaces": ",".join(scope.watched),
        }
        metadata = {"name": entry["name"], "namespace": options.namespace}
        if entry.get("label"):
            metadata["labels"] = entry["label"]
        yield {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def shipped_objects(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
    """Every namespaced object lands in the install namespace, whatever it says itself."""
    for item in bundle.shipped:
        manifest = deepcopy(item.manifest)
        if options.kinds.resource(manifest).namespaced:
            manifest["metadata"]["namespace"] = options.namespace
        else:
            manifest["metadata"].pop("namespace", None)
        yield manifest


# Of two objects with one identity the later is kept, so what a bundle ships wins over what is generated for it.
GENERATORS: list[Generator] = [service_accounts, roles, cluster_roles, deployments, shipped_objects]


def _rules_of(account: str, permissions: list[Permission]) -> list[Rule]:
    return [rule for permission in permissions if permission.account == account for rule in permission.rules]


def _role_and_binding(
    options: RenderOptions, account: str, rules: list[Rule], namespace: str | None
) -> Iterator[Manifest]:
    if not rules:
        return
    name = role_name(options.name, account)
    kind = "Role" if namespace else "ClusterRole"
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    yield {"apiVersion": f"{RBAC}/v1", "kind": kind, "metadata": dict(metadata), "rules": deepcopy(rules)}
    yield {
        "apiVersion": f"{RBAC}/v1",
        "kind": f"{kind}Binding",
        "metadata": metadata,
        "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": options.namespace}],
    }
