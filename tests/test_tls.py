"""Every client takes the certificates that kubectl does, whichever Python runs it."""

import contextlib
import os
import ssl
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from ipaddress import ip_address

import pytest
import requests
from allauth.socialaccount.adapter import get_adapter
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from controlplane.cli.logins import Login
from controlplane.cli.remote import Client
from controlplane.cli.terminal import Unreachable
from controlplane.local.host import LOOPBACK, free_port
from controlplane.local.programs import REDIS
from controlplane.local.supervisor import Service, Supervisor
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.endpoint import Endpoint
from extensions.kube.errors import UnreachableError
from tests.roles.support import is_listening

REDIS_CLIENTS = """
import os, django
django.setup()
from django.core.cache import caches
from controlplane.cache import SharedCache
from controlplane.celery import app
from controlplane.local.stack import _require_redis
from controlplane.metrics.store import store

for name, use in {
    "cache": lambda: SharedCache.get(caches["default"], "key"),
    "metrics": lambda: store().ping(),
    "broker": lambda: app.connection_for_write().channel().client.ping(),
    "up": lambda: _require_redis(os.environ["REDIS_URL"]),
}.items():
    try:
        use()
        print(name, "connected")
    except Exception as error:
        print(name, "distrusted" if "CERTIFICATE_VERIFY_FAILED" in str(error) else error)
"""


def issue(name, extension, issuer=None):
    """With no key identifier and no key usage, both of which strict checking demands."""
    key, subject, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string(name), datetime.now(UTC)
    signer, signing_key = (issuer[0].subject, issuer[1]) if issuer else (subject, key)
    builder = x509.CertificateBuilder(
        signer, subject, key.public_key(), x509.random_serial_number(), now - timedelta(1), now + timedelta(1)
    )
    return builder.add_extension(extension, critical=False).sign(signing_key, hashes.SHA256()), key


@pytest.fixture(scope="module")
def pki(tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("pki"), x509.BasicConstraints(ca=True, path_length=None)
    root = issue("CN=root", authority)
    intermediate, sibling = (issue(f"CN={name}", authority, root) for name in ("intermediate", "sibling"))
    leaf = issue("CN=server", x509.SubjectAlternativeName([x509.IPAddress(ip_address(LOOPBACK))]), intermediate)
    chains = {"root": [root], "intermediate": [intermediate], "sibling": [sibling], "server": [leaf, intermediate]}
    pem = serialization.Encoding.PEM
    for name, chain in chains.items():
        (folder / name).write_bytes(b"".join(certificate.public_bytes(pem) for certificate, _ in chain))
    key = leaf[1].private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (folder / "key").write_bytes(key)
    return folder


@pytest.fixture(params=["root", "intermediate", "sibling"])
def authority(request, pki):
    return pki / request.param


def refused_if_foreign(authority, error):
    foreign = authority.name == "sibling"
    return pytest.raises(error, match="certificate") if foreign else contextlib.nullcontext()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", "2")
        self.end_headers()
        self.wfile.write(b"{}")

    def log_message(self, *arguments):
        pass


@pytest.fixture(scope="module")
def url(pki):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pki / "server", pki / "key")
    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield f"https://{LOOPBACK}:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def redis_url(pki):
    port = free_port()
    (pki / "redis.conf").write_text(
        f'bind {LOOPBACK}\nport 0\ntls-port {port}\nsave ""\n'
        "tls-cert-file server\ntls-key-file key\ntls-auth-clients no\n"
    )
    command = [REDIS.path("redis-server"), "redis.conf"]
    with Supervisor(pki / "logs") as supervisor:
        supervisor.start(Service("redis", command, pki, {}, is_ready=lambda: is_listening(port)))
        supervisor.wait_until_ready("redis")
        yield f"rediss://{LOOPBACK}:{port}/0"


def test_a_cluster(url, authority):
    with refused_if_foreign(authority, UnreachableError):
        assert ControlPlaneClient(Endpoint(url, authority.read_text())).version() == ""


def test_the_sign_in_provider(url, authority, monkeypatch):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(authority))
    with refused_if_foreign(authority, requests.exceptions.SSLError), get_adapter().get_requests_session() as session:
        assert session.get(url).json() == {}


def test_the_command_line(url, authority, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(authority))
    with refused_if_foreign(authority, Unreachable):
        assert Client(Login(url, "token")).call("GET", "clusters/") == {}


def test_every_client_of_redis(redis_url, authority):
    env = os.environ | {"REDIS_URL": f"{redis_url}?ssl_ca_certs={authority}"}
    lines = subprocess.check_output([sys.executable, "-c", REDIS_CLIENTS], env=env, text=True).splitlines()
    outcome = "distrusted" if authority.name == "sibling" else "connected"
    assert lines == [f"{name} {outcome}" for name in ("cache", "metrics", "broker", "up")]
