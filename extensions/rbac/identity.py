"""An identity for Leastwise itself, with no right but writing Events in its own namespace."""

from extensions.manifests.identity import Manifest
from extensions.rbac.objects import account_object, namespace_object, role_and_binding
from extensions.rbac.subjects import Account

WRITE_EVENTS = {"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create", "patch"]}


def identity_manifests(namespace: str = "leastwise", name: str = "leastwise") -> list[Manifest]:
    account = Account(namespace, name)
    token = {
        "apiVersion": "v1",
        "kind": "Secret",
        "type": "kubernetes.io/service-account-token",
        "metadata": {
            "name": f"{name}-token",
            "namespace": namespace,
            "annotations": {"kubernetes.io/service-account.name": name},
        },
    }
    events = role_and_binding("leastwise:events", namespace, [WRITE_EVENTS], account.username)
    return [namespace_object(namespace), account_object(account), token, *events]


def kubeconfig_command(namespace: str = "leastwise", name: str = "leastwise") -> str:
    """A shell command that prints the identity's kubeconfig, for the cluster that kubectl points at."""
    secret = f"--namespace {namespace} secret/{name}-token"
    cluster = "kubectl config view --minify --flatten -o jsonpath='{.clusters[0].cluster}'"
    return f"""\
kubectl wait {secret} --for=jsonpath='{{.data.token}}' >/dev/null && cat <<EOF
apiVersion: v1
kind: Config
current-context: {name}
contexts: [{{name: {name}, context: {{cluster: {name}, user: {name}}}}}]
clusters: [{{name: {name}, cluster: $({cluster})}}]
users: [{{name: {name}, user: {{token: $(kubectl get {secret} -o go-template='{{{{.data.token | base64decode}}}}')}}}}]
EOF
"""
