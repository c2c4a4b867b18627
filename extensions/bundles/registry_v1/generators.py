"""Makes the objects that a registry+v1 bundle describes, as OLMv0 would."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

from extensions.bundles.model import LoadedBundle, RenderOptions, Shipped, WatchScope
from extensions.bundles.registry_v1.csv import OperatorBundle, StrategyPermission, account_of
from extensions.bundles.registry_v1.modes import ALL_NAMESPACES
from extensions.bundles.registry_v1.serving import (
    admission_webhooks,
    ca_annotations,
    certificate_name,
    certificates,
    converted_crds,
    mount_certificate,
    service_reference,
    services,
)
from extensions.bundles.schemas import RBAC
from extensions.manifests.objects import MAX_SUBDOMAIN_LENGTH, Manifest
from extensions.manifests.values import copied

Rule = dict[str, Any]
Generator = Callable[[OperatorBundle, RenderOptions, WatchScope], Iterator[Manifest]]

_READ_NAMESPACES: Rule = {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]}

_VERBS = {"admin": ("*",), "edit": ("create", "update", "patch", "delete"), "view": ("get", "list", "watch")}


def service_accounts(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    for account in bundle.csv.accounts:
        if account != "default":  # Kubernetes makes that one
            metadata = {"name": account, "namespace": options.namespace}
            yield {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata}


def roles(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    """`permissions` hold in each watched namespace and also at home, where leader election happens."""
    for account in bundle.csv.accounts:
        # Kubernetes refuses a URL rule in a Role, where it would allow nothing.
        rules = [rule for rule in _rules_of(account, bundle.csv.permissions) if not rule.get("nonResourceURLs")]
        for namespace in sorted({options.namespace, *scope.watched}):
            yield from _role_and_binding(options, account, rules, namespace)


def cluster_roles(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    """`clusterPermissions`, and `permissions` too where every namespace is watched."""
    permissions = list(bundle.csv.cluster_permissions)
    if scope.mode == ALL_NAMESPACES:
        permissions += [
            StrategyPermission(account, [*rules, _READ_NAMESPACES]) for account, rules in bundle.csv.permissions
        ]
    for account in bundle.csv.accounts:
        yield from _role_and_binding(options, account, _rules_of(account, permissions), namespace=None)


def aggregated_roles(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    """Adds the operator's APIs to Kubernetes' own admin, edit and view roles."""
    if not options.config.get("aggregatedRoles", True):
        return
    for crd in bundle.csv.owned_crds:
        plural, _, group = crd["name"].partition(".")
        prefix = f"{crd['name']}-{crd['version']}"
        yield from _levels(prefix, group, plural)
        definition = _rule("apiextensions.k8s.io", "customresourcedefinitions", ("get",))
        yield _role(f"{prefix}-crdview", "view", definition | {"resourceNames": [crd["name"]]})
    for api in bundle.csv.owned_api_services:
        if api.get("name"):
            yield from _levels(f"{api['name']}-{api['version']}", api["group"], api["name"])


def deployments(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    serving = {entry["name"] for entry in bundle.csv.serving_deployments}
    for entry in map(copied, bundle.csv.deployments):
        spec = entry["spec"] | {"revisionHistoryLimit": 1}
        pod_metadata = spec["template"].setdefault("metadata", {})
        pod_metadata["annotations"] = {
            **pod_metadata.get("annotations", {}),
            **bundle.csv.annotations,
            # Operators read these two through the downward API.
            "olm.operatorNamespace": options.namespace,
            "olm.targetNamespaces": ",".join(scope.watched),
        }
        if entry["name"] in serving:
            mount_certificate(spec["template"]["spec"], entry["name"])
        metadata = {"name": entry["name"], "namespace": options.namespace}
        if entry.get("label"):
            metadata["labels"] = entry["label"]
        yield {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}


def api_services(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    for entry in bundle.csv.owned_api_services:
        name = f"{entry['version']}.{entry['group']}"
        yield {
            "apiVersion": "apiregistration.k8s.io/v1",
            "kind": "APIService",
            "metadata": {"name": name, "annotations": ca_annotations(entry["deploymentName"], options)},
            "spec": {
                "group": entry["group"],
                "version": entry["version"],
                "groupPriorityMinimum": 2000,
                "versionPriority": 15,
                "service": service_reference(entry, options),
            },
        }


def delegated_authentication(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    """An extension API server asks Kubernetes who its callers are, and what they may do."""
    serving = {entry["deploymentName"] for entry in bundle.csv.owned_api_services}
    for account in sorted({account_of(entry) for entry in bundle.csv.deployments if entry["name"] in serving}):
        delegator = {"name": role_name(options.name, account, "auth-delegator")}
        reader = {"name": role_name(options.name, account, "auth-reader"), "namespace": "kube-system"}
        for kind, role, metadata in (
            ("ClusterRole", "system:auth-delegator", delegator),
            ("Role", "extension-apiserver-authentication-reader", reader),
        ):
            yield {
                "apiVersion": f"{RBAC}/v1",
                "kind": f"{kind}Binding",
                "metadata": metadata,
                "roleRef": {"apiGroup": RBAC, "kind": kind, "name": role},
                "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": options.namespace}],
            }


def shipped_objects(bundle: OperatorBundle, options: RenderOptions, scope: WatchScope) -> Iterator[Manifest]:
    issued = {certificate_name(entry["name"]) for entry in bundle.csv.serving_deployments}
    for item in placed(bundle, options):
        if item.group_kind != ("", "Secret") or item.name not in issued:
            yield copied(item.manifest)


# Of two objects with one identity the later is kept. So what a bundle ships wins over what is generated for it,
# and the generators that follow `shipped_objects` build on what is shipped.
GENERATORS: list[Generator] = [
    service_accounts,
    roles,
    cluster_roles,
    aggregated_roles,
    deployments,
    admission_webhooks,
    api_services,
    delegated_authentication,
    certificates,
    shipped_objects,
    services,
    converted_crds,
]


def placed(bundle: LoadedBundle, options: RenderOptions) -> list[Shipped]:
    """In the install namespace, whichever they name. The results share their content with the bundle."""
    kinds = options.kinds.with_crds(item.manifest for item in bundle.shipped)
    objects = []
    for item in bundle.shipped:
        metadata = item.manifest["metadata"] | {"namespace": options.namespace}
        if not kinds.resource(item.manifest).namespaced:
            del metadata["namespace"]
        objects.append(Shipped(item.source, item.manifest | {"metadata": metadata}))
    return objects


def role_name(extension: str, *parts: str) -> str:
    """The same in every version and mode.

    No part can hold a colon, so different parts never share a name. The fixed first part keeps an extension
    named `system` or `leastwise` away from those prefixes.
    """
    name = ":".join(("extension", extension, *parts))
    if len(name) <= MAX_SUBDOMAIN_LENGTH:
        return name
    suffix = f":{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    return name[: MAX_SUBDOMAIN_LENGTH - len(suffix)] + suffix


def _rules_of(account: str, permissions: list[StrategyPermission]) -> list[Rule]:
    return [rule for permission in permissions if permission.account == account for rule in permission.rules]


def _role_and_binding(
    options: RenderOptions, account: str, rules: list[Rule], namespace: str | None
) -> Iterator[Manifest]:
    if not rules:
        return
    name = role_name(options.name, account)
    kind = "Role" if namespace else "ClusterRole"
    metadata = {"name": name, "namespace": namespace} if namespace else {"name": name}
    yield {"apiVersion": f"{RBAC}/v1", "kind": kind, "metadata": dict(metadata), "rules": copied(rules)}
    yield {
        "apiVersion": f"{RBAC}/v1",
        "kind": f"{kind}Binding",
        "metadata": metadata,
        "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": options.namespace}],
    }


def _levels(prefix: str, group: str, resource: str) -> Iterator[Manifest]:
    for level, verbs in _VERBS.items():
        yield _role(f"{prefix}-{level}", level, _rule(group, resource, verbs))


def _rule(group: str, resource: str, verbs: tuple[str, ...]) -> dict[str, Any]:
    return {"apiGroups": [group], "resources": [resource], "verbs": list(verbs)}


def _role(name: str, level: str, rule: dict[str, Any]) -> Manifest:
    metadata = {"name": name, "labels": {f"{RBAC}/aggregate-to-{level}": "true"}}
    return {"apiVersion": f"{RBAC}/v1", "kind": "ClusterRole", "metadata": metadata, "rules": [rule]}
