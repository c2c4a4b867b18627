"""Where an API server is, and how the control plane proves itself to it."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from extensions.kube.errors import UnauthorizedError


@dataclass(frozen=True)
class Endpoint:
    server: str
    authority: str = ""
    tls_server_name: str = ""
    token: str = field(default="", repr=False)
    client_certificate: str = field(default="", repr=False)
    client_key: str = field(default="", repr=False)


def in_cluster_endpoint(service_account_dir: Path) -> Endpoint:
    """The cluster that this process runs in. Read it anew each time: the kubelet rotates the token."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if not host:
        raise UnauthorizedError("Leastwise does not run in a cluster: KUBERNETES_SERVICE_HOST is not set.")
    try:
        authority, token = ((service_account_dir / name).read_text().strip() for name in ("ca.crt", "token"))
    except OSError as error:
        raise UnauthorizedError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return Endpoint(f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}", authority, token=token)
