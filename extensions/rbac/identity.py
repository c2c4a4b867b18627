"""An identity for Leastwise itself, which may only write Events in its own namespace and renew its token."""

from extensions.manifests.objects import Manifest
from extensions.rbac.objects import account_object, namespace_object, role_and_binding
from extensions.rbac.subjects import Account

WRITE_EVENTS = {"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create", "patch"]}
TOKEN_LIFETIME = "72h"  # noqa: S105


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


def kubeconfig_command(namespace: str = "leastwise", name: str = "leastwise", *, renewing: bool = False) -> str:
    """A shell command that prints the identity's kubeconfig, for the cluster that kubectl points at."""
    if renewing:
        fetch = f"token=$(kubectl create token --namespace {namespace} {name} --duration {TOKEN_LIFETIME})"
    else:
        secret = f"--namespace {namespace} secret/{name}-token"
        fetch = (
            f"kubectl wait {secret} --for=jsonpath='{{.data.token}}' >/dev/null &&\n"
            f"token=$(kubectl get {secret} -o go-template='{{{{.data.token | base64decode}}}}')"
        )
    cluster = "kubectl config view --minify --flatten -o jsonpath='{.clusters[0].cluster}'"
    return f"""\
{fetch} && cat <<EOF
apiVersion: v1
kind: Config
current-context: {name}
contexts: [{{name: {name}, context: {{cluster: {name}, user: {name}}}}}]
clusters: [{{name: {name}, cluster: $({cluster})}}]
users: [{{name: {name}, user: {{token: $token}}}}]
EOF
"""
