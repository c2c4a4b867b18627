"""Leastwise's own account on a cluster, made with the user's kubectl, and the kubeconfig that holds its token."""

import json
from collections.abc import Mapping
from typing import Any

from controlplane.cli.kubectl import KubectlRunner, parsed
from controlplane.cli.terminal import Failure
from extensions.rbac.grant import TOKEN_LIFETIME
from extensions.rbac.objects import Account

# Never taken from the server, which could name an account that has rights.
ACCOUNT = Account("leastwise", "leastwise")
FIELD_MANAGER = "leastwise-connect"
SENT = ("server", "certificate-authority-data", "tls-server-name", "proxy-url")


def address_of(kubectl: KubectlRunner) -> dict[str, str]:
    """What Leastwise needs of the context's cluster. It holds nothing of the context's user."""
    entry = parsed(
        kubectl.output("config", "view", "--minify", "--flatten", "--output=jsonpath={.clusters[0].cluster}")
    )
    if entry.get("insecure-skip-tls-verify"):
        raise Failure(
            f"The context {kubectl.context} does not verify its server, which Leastwise always does. "
            "Give its cluster a certificate-authority in place of insecure-skip-tls-verify."
        )
    return {key: entry[key] for key in SENT if key in entry}


def create_identity(kubectl: KubectlRunner, manifest: str, *, renewing: bool) -> str:
    """Returns a token of the account."""
    kubectl.output("apply", "--server-side", f"--field-manager={FIELD_MANAGER}", "--filename=-", stdin=manifest)
    namespace, secret = f"--namespace={ACCOUNT.namespace}", f"secret/{ACCOUNT.name}-token"
    if renewing:
        return kubectl.output("create", "token", namespace, ACCOUNT.name, f"--duration={TOKEN_LIFETIME}").strip()
    kubectl.output("wait", secret, namespace, "--for=jsonpath={.data.token}")
    return kubectl.output("get", secret, namespace, "--output=go-template={{.data.token | base64decode}}")


def kubeconfig_of(address: Mapping[str, Any], token: str) -> str:
    name = ACCOUNT.name
    return json.dumps(
        {
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": address}],
            "users": [{"name": name, "user": {"token": token}}],
        }
    )
