"""Rendered objects, small enough to fit in a table of cases."""

from tests.support.bundles import RBAC, manifest

OPERATOR = {"kind": "ServiceAccount", "namespace": "ops", "name": "operator"}
VIEW, ADMIN = ({f"{RBAC}/aggregate-to-{name}": "true"} for name in ("view", "admin"))


def role(*rules, name="r", labels=None, **fields):
    metadata = {"name": name, "labels": labels or {}}
    return manifest(f"{RBAC}/v1", "ClusterRole", name, rules=list(rules), **fields) | {"metadata": metadata}


def binding(name="r", subject=OPERATOR, namespace=None):
    kind = "RoleBinding" if namespace else "ClusterRoleBinding"
    return manifest(
        f"{RBAC}/v1", kind, name, namespace, roleRef={"kind": "ClusterRole", "name": name}, subjects=[subject]
    )


def held(*rules, name="r", **binding_fields):
    return [role(*rules, name=name), binding(name, **binding_fields)]


def pod(name="p", container=None, **spec):
    spec = {"serviceAccountName": "operator", "containers": [{"name": "c", **(container or {})}], **spec}
    return [manifest("apps/v1", "Deployment", name, "ops", spec={"template": {"spec": spec}})]


def hook(kind="Validating", operations=("CREATE",), resource="pods", group="", name="h", **fields):
    rules = [{"operations": list(operations), "apiGroups": [group], "apiVersions": ["v1"], "resources": [resource]}]
    webhook = {"name": name, "rules": rules, "clientConfig": {"service": {"namespace": "ops", "name": "s"}}, **fields}
    return [
        manifest("admissionregistration.k8s.io/v1", f"{kind}WebhookConfiguration", name, webhooks=[webhook]),
        manifest("v1", "Service", "s", "ops", spec={"selector": {"app": "operator"}}),
    ]


def host_path(path, **mount):
    return pod(
        container={"volumeMounts": [{"name": "v", **mount}]}, volumes=[{"name": "v", "hostPath": {"path": path}}]
    )


def secured(**context):
    return pod(container={"securityContext": context})
