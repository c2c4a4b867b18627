"""Makes the objects that a registry+v1 bundle describes, as OLMv0 would."""

from collections.abc import Callable, Iterator
from typing import Any

from extensions.bundles.api_roles import aggregated_roles
from extensions.bundles.api_services import api_services, delegated_authentication
from extensions.bundles.fields import RBAC
from extensions.bundles.model import PLAIN, Bundle, Permission, RenderOptions
from extensions.bundles.modes import ALL_NAMESPACES, Scope
from extensions.bundles.placement import placed
from extensions.bundles.plain import refuse_duplicates
from extensions.bundles.role_names import role_name
from extensions.bundles.serving import certificate_name, certificates, mount_certificate, services
from extensions.bundles.webhooks import admission_webhooks, converted_crds
from extensions.manifests.copies import copied
from extensions.manifests.identity import Manifest

Rule = dict[str, Any]
Generator = Callable[[Bundle, RenderOptions, Scope], Iterator[Manifest]]

_READ_NAMESPACES: Rule = {"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get", "list", "watch"]}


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


def shipped_objects(bundle: Bundle, options: RenderOptions, scope: Scope) -> Iterator[Manifest]:
    objects = placed(bundle, options)
    if bundle.format == PLAIN:  # two objects may turn out to be one only now that they have their namespaces
        refuse_duplicates(objects)
    issued = {certificate_name(entry["name"]) for entry in bundle.csv.serving_deployments}
    for item in objects:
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
    yield {"apiVersion": f"{RBAC}/v1", "kind": kind, "metadata": dict(metadata), "rules": copied(rules)}
    yield {
        "apiVersion": f"{RBAC}/v1",
        "kind": f"{kind}Binding",
        "metadata": metadata,
        "roleRef": {"apiGroup": RBAC, "kind": kind, "name": name},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": options.namespace}],
    }
