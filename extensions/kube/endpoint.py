"""Where an API server is, and how the control plane proves itself to it."""

import os
from collections import ChainMap
from dataclasses import dataclass, field
from pathlib import Path

from kubernetes.client import Configuration
from kubernetes.config.config_exception import ConfigException
from kubernetes.config.incluster_config import InClusterConfigLoader

from extensions.kube.errors import UnauthorizedError


@dataclass(frozen=True)
class Endpoint:
    server: str
    authority: str = ""
    tls_server_name: str = ""
    token: str = field(default="", repr=False)
    client_certificate: str = field(default="", repr=False)
    client_key: str = field(default="", repr=False)
    proxy: str = ""
    proxy_login: str = field(default="", repr=False)
    patience: float = 0  # with any, a call ends once the server has given no sign of life for about so many seconds

    @property
    def route(self) -> tuple[str, str]:
        """A private address says little by itself: behind another proxy, it is another machine's."""
        return self.server, self.proxy


def in_cluster_endpoint(service_account_dir: Path) -> Endpoint:
    """The cluster that this process runs in. Read it anew each time: the kubelet rotates the token."""
    if not os.environ.get("KUBERNETES_SERVICE_HOST"):
        raise UnauthorizedError("Leastwise does not run in a cluster: KUBERNETES_SERVICE_HOST is not set.")
    token_file, authority_file = service_account_dir / "token", service_account_dir / "ca.crt"
    environ = ChainMap(os.environ, {"KUBERNETES_SERVICE_PORT": "443"})
    loader = InClusterConfigLoader(token_file, authority_file, try_refresh_token=False, environ=environ)
    found = Configuration(proxy="", no_proxy="")
    try:
        authority = authority_file.read_text().strip()
        token_file.stat()  # the loader would not say which file is missing
        loader.load_and_set(found)
    except OSError as error:
        raise UnauthorizedError(f"Cannot read {error.filename}: {error.strerror}.") from None
    except ConfigException as error:
        raise UnauthorizedError(f"Cannot use the credential in {service_account_dir}: {error}") from None
    return Endpoint(found.host, authority, token=found.api_key["BearerToken"].removeprefix("bearer ").strip())
