"""etcd, kube-apiserver and kube-controller-manager, with everything they keep in one private folder."""

import base64
import json
import secrets
import signal
import time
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
from controlplane.local.sandbox import kubelet
from controlplane.local.sandbox.admin import Administrator, kubeconfig
from controlplane.local.supervisor import START_SECONDS, Service, Supervisor, python
from extensions.rbac.grant import identity_manifests

# Socket files, which etcd wants named like a host and port. They are relative to the private folder, so no other user
# reaches them, and the folder's path does not count against the 107 bytes that a socket's may have.
ETCD_CLIENTS = "unix://localhost:2379"
ETCD_PEERS = "unix://localhost:2380"

# No endpoint controllers: a Service then leads nowhere, and the API server never dials a simulated pod.
CONTROLLERS = (
    "clusterrole-aggregation,deployment,garbagecollector,job,namespace,replicaset,serviceaccount,"
    "serviceaccount-token,statefulset"
)
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "userGroups": ["system:masters"]}, {"level": "Metadata"}],
}


class Sandbox:
    def __init__(self, folder: Path, *, audited: bool = False, durable: bool = True) -> None:
        self.folder = folder
        self.audited = audited
        self.durable = durable
        self.admin_kubeconfig = folder / "admin.kubeconfig"
        self.audit_log = folder / "audit.log"

    @property
    def kubectl(self) -> Path:
        return KUBERNETES.path("kubectl")

    @cached_property
    def admin(self) -> Administrator:
        return Administrator(self.admin_kubeconfig)

    def start(self, supervisor: Supervisor) -> None:
        """Start the API server without waiting for it. `finish_starting` does the rest."""
        if not self.admin_kubeconfig.exists():
            self._create_credentials()
        port = urlsplit(self.admin.server).port or 0
        require_free(port, "The sandbox cluster is registered at that port; stop the program that holds it.")
        supervisor.start(self._etcd())
        supervisor.start(self._apiserver(port))

    def finish_starting(self, supervisor: Supervisor) -> None:
        supervisor.wait_until_ready("kube-apiserver")
        supervisor.start(self._controller_manager())
        supervisor.start(Service("kubelet", python(kubelet.__name__, self.admin_kubeconfig), self.folder))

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
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        certificate, key = serving_pair()
        token = secrets.token_hex(32)
        write_private(self.folder / "serving.crt", certificate)
        write_private(self.folder / "serving.key", key)
        write_private(self.folder / "accounts.key", signing_key())
        write_private(self.folder / "tokens.csv", f"{token},admin,admin,system:masters\n")
        # Last, because it marks the folder as complete. It also keeps the port from one run to the next.
        server = f"https://{LOOPBACK}:{free_port()}"
        write_private(self.admin_kubeconfig, kubeconfig(server, certificate, "admin", token))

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
        return Service("etcd", [KUBERNETES.path("etcd"), *options], self.folder, env={}, holds_data=True)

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
            "--service-cluster-ip-range=10.96.0.0/16",
            "--endpoint-reconciler-type=none",
            "--allow-privileged=true",
            "--enable-aggregator-routing=true",  # or a webhook would make it dial a cluster IP, off loopback
        ]
        if self.audited:
            write_private(self.folder / "audit.json", json.dumps(AUDIT_POLICY))
            options += ["--audit-policy-file=audit.json", f"--audit-log-path={self.audit_log}"]
            options.append("--audit-log-maxsize=1000000")  # readers keep offsets; by default it rotates at 100 MB
        return Service(
            "kube-apiserver",
            [KUBERNETES.path("kube-apiserver"), *options],
            self.folder,
            env={},
            is_ready=self.admin.is_ready,
            stop_signal=signal.SIGKILL,  # it keeps no state, and would wait up to a minute for open watches
        )

    def _controller_manager(self) -> Service:
        options = [
            f"--kubeconfig={self.admin_kubeconfig}",
            f"--controllers={CONTROLLERS}",
            "--leader-elect=false",
            "--secure-port=0",
            "--service-account-private-key-file=accounts.key",
            "--root-ca-file=serving.crt",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
        ]
        name = "kube-controller-manager"
        return Service(name, [KUBERNETES.path(name), *options], self.folder, env={})


def signing_key() -> str:
    return _pem(ec.generate_private_key(ec.SECP256R1()))


def serving_pair() -> tuple[str, str]:
    """The API server's own self-signed certificate would expire after a year.

    A certificate for loopback that is its own authority, and its key.
    """
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=Leastwise sandbox")
    now = datetime.now(UTC)
    hosts = [x509.IPAddress(ip_address(LOOPBACK)), x509.DNSName("localhost")]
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
