"""Chart repositories on loopback, whose files the real helm makes, and charts in the real OCI registry."""

import base64
import hashlib
import json
import ssl
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import unquote

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from extensions.programs import HELM
from extensions.programs.confinement import scratch_folder
from tests.support.registry import serving


def helm(*arguments):
    with tempfile.TemporaryDirectory() as home:
        command = [HELM.path(), *arguments]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60, env={"HOME": home}, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout


def package(files, into):
    """The path of the archive that `helm package` makes."""
    with scratch_folder(files, "chart") as folder:
        return Path(helm("package", folder / "chart", "--destination", into).rpartition(": ")[2].strip())


def push_chart(registry, files, folder="charts"):
    """Pushes it with `helm push`, and returns the repository as `oci://…`. The registry may be the private one."""
    with tempfile.TemporaryDirectory() as scratch:
        store = getattr(registry, "store", registry)
        helm("push", package(files, scratch), f"oci://{store.host}/{folder}", "--plain-http")
    return f"oci://{registry.host}/{folder}"


def private_authority():
    """A server's TLS context for 127.0.0.1, and the PEM that a client must trust."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=private authority")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    authority = builder.sign(key, hashes.SHA256()).public_bytes(pem)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as pair:
        pair.write(authority + key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
        pair.flush()
        context.load_cert_chain(pair.name)
    return context, authority.decode()


@dataclass
class Server:
    """A folder on loopback. With a `login`, as (user, password), it serves nobody else."""

    folder: Path
    login: tuple[str, str] | None = None
    host: str = ""
    authority: str = ""  # in PEM, where it speaks TLS
    is_down: bool = False
    requests: list = field(default_factory=list)

    @property
    def origin(self):
        return f"{'https' if self.authority else 'http'}://{self.host}"

    @property
    def auth(self):
        return base64.b64encode(":".join(self.login).encode()).decode()

    @property
    def docker_config(self):
        return json.dumps({"auths": {self.host: {"auth": self.auth}}})

    def respond(self, request):
        self.requests.append(request)
        if self.is_down:
            request.answer(500)
        elif self.login and request.headers["Authorization"] != f"Basic {self.auth}":
            request.answer(401, {"WWW-Authenticate": 'Basic realm="private"'})
        else:
            self.serve(request)

    @classmethod
    @contextmanager
    def running(cls, login, tls):
        context, authority = private_authority() if tls else (None, "")
        with tempfile.TemporaryDirectory() as folder:
            server = cls(Path(folder), login, authority=authority)
            with serving(server.respond, context) as server.host:
                yield server


class ChartRepository(Server):
    @property
    def url(self):
        return f"{self.origin}/charts"

    @property
    def downloads(self):
        """The names of the archives that were asked for."""
        return [Path(request.path).name for request in self.requests if request.path.endswith(".tgz")]

    def publish(self, *charts):
        """Adds charts, each given as its files."""
        for files in charts:
            package(files, self.folder)
        helm("repo", "index", self.folder)
        return self

    def withdraw(self, name, version):
        (self.folder / f"{name}-{version}.tgz").unlink()
        return self.publish()

    def serve(self, request):
        path = self.folder / Path(unquote(request.path)).name
        if not request.path.startswith("/charts/") or not path.is_file():
            return request.answer(404)
        tag = f'"{hashlib.sha256(content := path.read_bytes()).hexdigest()}"'
        if request.headers["If-None-Match"] == tag:
            return request.answer(304)
        return request.answer(200, {"ETag": tag}, content)


def chart_repository(*, login=None, tls=False):
    """A context manager that gives an empty `ChartRepository`."""
    return ChartRepository.running(login, tls)
