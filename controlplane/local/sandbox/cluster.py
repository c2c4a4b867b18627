"""Kubernetes' control plane and one node, with everything they keep in one private folder."""

import base64
import json
import secrets
import signal
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from controlplane.local.host import LOOPBACK, StartError, free_port, require_free, write_private
from controlplane.local.programs import KUBERNETES
from controlplane.local.sandbox import audit_webhook, kubelet, storage
from controlplane.local.sandbox.addresses import API_SERVICE_IP, API_SERVICE_NAMES, SERVICE_NETWORK
from controlplane.local.sandbox.admin import Administrator, kubeconfig
from controlplane.local.sandbox.node import launch
from controlplane.local.sandbox.tunnels import EGRESS_SOCKET
from controlplane.local.supervisor import START_SECONDS, Service, Supervisor
from extensions.rbac.grant import identity_manifests

# Socket files, which etcd wants named like a host and port. They are relative to the private folder, so no other user
# reaches them, and the folder's path does not count against the 107 bytes that a socket's may have.
ETCD_CLIENTS = "unix://localhost:2379"
ETCD_PEERS = "unix://localhost:2380"

CONTROLLERS = "*"
# The API server reaches pods and kubelets only through the node, so it never dials their addresses on the host.
EGRESS = {
    "apiVersion": "apiserver.k8s.io/v1beta1",
    "kind": "EgressSelectorConfiguration",
    "egressSelections": [
        {
            "name": "cluster",
            "connection": {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": EGRESS_SOCKET}}},
        }
    ],
}
# How the API server proves itself to a kubelet, and to the servers of APIServices.
AS_A_CLIENT = (
    "--kubelet-client-certificate=serving.crt",
    "--kubelet-client-key=serving.key",
    "--kubelet-preferred-address-types=InternalIP",
    "--proxy-client-cert-file=serving.crt",
    "--proxy-client-key-file=serving.key",
    "--requestheader-client-ca-file=serving.crt",
    "--requestheader-username-headers=X-Remote-User",
    "--requestheader-group-headers=X-Remote-Group",
    "--requestheader-extra-headers-prefix=X-Remote-Extra-",
)
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "userGroups": ["system:masters"]}, {"level": "Metadata"}],
}


class Sandbox:
    def __init__(self, folder: Path, *, audited: bool = False, durable: bool = True, real_node: bool = False) -> None:
        self.folder = folder
        self.audited = audited
        self.durable = durable
        self.real_node = real_node
        self.admin_kubeconfig = folder / "admin.kubeconfig"
        self.audit_log = folder / "audit.log"

    @property
    def kubectl(self) -> Path:
        return KUBERNETES.path("kubectl")

    @cached_property
    def admin(self) -> Administrator:
        return Administrator(self.admin_kubeconfig)

    def start(self, supervisor: Supervisor, *, audit_to_port: int | None = None) -> None:
        """Start the API server without waiting for it. `finish_starting` does the rest.

        It sends its audit log to the Leastwise at `audit_to_port`.
        """
        if not self.admin_kubeconfig.exists():
            self._create_credentials()
        if self.real_node:
            self._require_certificate_for_pods()
        port = urlsplit(self.admin.server).port or 0
        require_free(port, "The sandbox cluster is registered at that port; stop the program that holds it.")
        supervisor.start(self._etcd())
        apiserver = self._apiserver(port)
        if audit_to_port:
            options, relay = audit_webhook.configure(self.folder, audit_to_port)
            supervisor.start(relay)
            apiserver = replace(apiserver, command=[*apiserver.command, *options])
        supervisor.start(apiserver)

    def finish_starting(self, supervisor: Supervisor) -> None:
        supervisor.wait_until_ready("kube-apiserver")
        supervisor.start(self._controller_manager())
        supervisor.start(self._scheduler())
        storage.create_default_class(self.admin)
        node = (launch if self.real_node else kubelet).service(self.admin_kubeconfig)
        supervisor.start(node)
        supervisor.wait_until_ready(node.name)
        supervisor.start(storage.service(self.admin_kubeconfig, every_driver=not self.real_node))

    def create_identity(self) -> str:
        """Create Leastwise's own ServiceAccount, as an administrator would, and return its kubeconfig."""
        for manifest in identity_manifests(namespace="leastwise", name="leastwise"):
            self.admin.apply(manifest)
        deadline = time.monotonic() + START_SECONDS
        while time.monotonic() < deadline:
            secret = self.admin.call("GET", "/api/v1/namespaces/leastwise/secrets/leastwise-token")
            if token := secret.get("data", {}).get("token"):
                token = base64.b64decode(token).decode()
                return kubeconfig(self.admin.server, self.admin.authority, "leastwise", token)
            time.sleep(0.05)
        raise StartError("The sandbox issued no token for Leastwise. See kube-controller-manager.log.")

    def _create_credentials(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)  # a person may have made it, to put images there
        certificate, key = serving_pair()
        token = secrets.token_hex(32)
        write_private(self.folder / "serving.crt", certificate)
        write_private(self.folder / "serving.key", key)
        write_private(self.folder / "accounts.key", signing_key())
        write_private(self.folder / "tokens.csv", f"{token},admin,admin,system:masters\n")
        # Last, because it marks the folder as complete. It also keeps the port from one run to the next.
        server = f"https://{LOOPBACK}:{free_port()}"
        write_private(self.admin_kubeconfig, kubeconfig(server, certificate, "admin", token))

    def _require_certificate_for_pods(self) -> None:
        certificate = x509.load_pem_x509_certificate(self.admin.authority.encode())
        hosts = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        if x509.IPAddress(ip_address(API_SERVICE_IP)) not in hosts:
            raise StartError(
                f"An earlier release made {self.folder}, and real pods would not trust its API server. "
                "Choose another --data-dir for --real-node."
            )

    @property
    def _go_settings(self) -> dict[str, str]:
        """One that is soon thrown away trades memory for processor time."""
        return {} if self.durable else {"GOGC": "300"}

    def _etcd(self) -> Service:
        options = [
            "--data-dir=etcd",
            "--logger=zap",
            f"--listen-client-urls={ETCD_CLIENTS}",
            f"--advertise-client-urls={ETCD_CLIENTS}",
            f"--listen-peer-urls={ETCD_PEERS}",
            f"--initial-advertise-peer-urls={ETCD_PEERS}",
            f"--initial-cluster=default={ETCD_PEERS}",
            "--enable-grpc-gateway=false",
            "--heartbeat-interval=20",  # a lone member need not wait a second to elect itself
            "--election-timeout=200",
        ]
        if not self.durable:
            options.append("--unsafe-no-fsync")
        return Service("etcd", [KUBERNETES.path("etcd"), *options], self.folder, env=self._go_settings, holds_data=True)

    def _apiserver(self, port: int) -> Service:
        options = [
            f"--etcd-servers={ETCD_CLIENTS}",
            f"--bind-address={LOOPBACK}",
            f"--advertise-address={LOOPBACK}",
            f"--secure-port={port}",
            "--tls-cert-file=serving.crt",
            "--tls-private-key-file=serving.key",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            "--service-account-issuer=leastwise-sandbox",
            f"--service-cluster-ip-range={SERVICE_NETWORK}",
            "--endpoint-reconciler-type=none",
            "--allow-privileged=true",
            "--enable-aggregator-routing=true",
            "--feature-gates=WatchList=false",  # it needs progress reports, which this etcd cannot be asked for
            "--egress-selector-config-file=egress.json",
            *(AS_A_CLIENT if self.real_node else ()),
        ]
        write_private(self.folder / "egress.json", json.dumps(EGRESS))
        if self.audited:
            write_private(self.folder / "audit.json", json.dumps(AUDIT_POLICY))
            options += ["--audit-policy-file=audit.json", f"--audit-log-path={self.audit_log}"]
            options.append("--audit-log-maxsize=1000000")  # readers keep offsets; by default it rotates at 100 MB
        return Service(
            "kube-apiserver",
            [KUBERNETES.path("kube-apiserver"), *options],
            self.folder,
            env=self._go_settings,
            is_ready=self.admin.is_ready,
            stop_signal=signal.SIGKILL,  # it keeps no state, and would wait up to a minute for open watches
        )

    def _controller_manager(self) -> Service:
        return self._controller(
            "kube-controller-manager",
            f"--controllers={CONTROLLERS}",
            "--service-account-private-key-file=accounts.key",
            "--root-ca-file=serving.crt",
            "--flex-volume-plugin-dir=volume-plugins",  # it makes this folder, by default under /usr
        )

    def _scheduler(self) -> Service:
        return self._controller("kube-scheduler")

    def _controller(self, name: str, *options: str) -> Service:
        common = [
            f"--kubeconfig={self.admin_kubeconfig}",
            "--leader-elect=false",
            "--secure-port=0",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
        ]
        return Service(name, [KUBERNETES.path(name), *common, *options], self.folder, env=self._go_settings)


def signing_key() -> str:
    return _pem(ec.generate_private_key(ec.SECP256R1()))


def serving_pair() -> tuple[str, str]:
    """The API server's own self-signed certificate would expire after a year.

    A certificate for loopback and for pods that is its own authority, and its key.
    """
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=Leastwise sandbox")
    now = datetime.now(UTC)
    hosts = [
        *(x509.IPAddress(ip_address(address)) for address in (LOOPBACK, API_SERVICE_IP)),
        *map(x509.DNSName, ("localhost", *API_SERVICE_NAMES)),
    ]
    certificate = (
        x509.CertificateBuilder()
        .subject_name(name)
        .issuer_name(name)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName(hosts), critical=False)
        .sign(key, hashes.SHA256())
    )
    return certificate.public_bytes(serialization.Encoding.PEM).decode(), _pem(key)


def _pem(key: ec.EllipticCurvePrivateKey) -> str:
    form = serialization.PrivateFormat.TraditionalOpenSSL
    return key.private_bytes(serialization.Encoding.PEM, form, serialization.NoEncryption()).decode()
