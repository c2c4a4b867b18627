"""Released functions whose work is done another way: by counting every unlisted change as a gain, and by `connect`."""

from collections.abc import Iterator, Sequence

from extensions.manifests.objects import Manifest, ObjectKey
from extensions.rbac.changes.comparison import Comparison
from extensions.rbac.changes.wording import describe_change
from extensions.rbac.grant import TOKEN_LIFETIME
from extensions.rbac.pods import OPENING_KINDS, opens_nodes

POD_SECURITY = ("metadata", "labels", "pod-security.kubernetes.io/enforce")
LEVELS = ("restricted", "baseline", "privileged")


def node_access(before: Sequence[Manifest], after: Sequence[Manifest]) -> Iterator[tuple[ObjectKey, str]]:
    """The gains in just these objects."""
    for _, key, changes in Comparison(before, after).unlisted():
        if key and opens_nodes(key) and changes:
            yield key, OPENING_KINDS.get(key[:2]) or "; ".join(map(describe_change, changes))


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
