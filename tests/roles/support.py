"""Roles as processes of their own, with a Postgres and a Redis that speak only TLS."""

import contextlib
import os
import secrets
import socket
import subprocess
from dataclasses import replace

import urllib3
from cryptography.fernet import Fernet

from controlplane.local.host import LOOPBACK, free_port
from controlplane.local.programs import REDIS
from controlplane.local.sandbox.cluster import serving_pair
from controlplane.local.stores import Postgres
from controlplane.local.supervisor import Service, python
from tests.support import until
from tests.support.product import user_environment

PASSWORD = "a password of some length"
MAKE_TOKEN = """
from extensions.actions.tokens import create_token
print(create_token(User.objects.get(username="admin"), name="tests")[1])
"""


def get(port, path, **headers):
    """None where nothing listens."""
    with contextlib.suppress(urllib3.exceptions.HTTPError):
        url = f"http://{LOOPBACK}:{port}{path}"
        return urllib3.request("GET", url, headers={"Connection": "close", **headers}, retries=False, timeout=15)


def status(port, path, **headers):
    return getattr(get(port, path, **headers), "status", None)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


class Installation:
    def __init__(self, folder, supervisor, pair=None):
        self.folder, self.supervisor, self.ports = folder, supervisor, {}
        self.certificate, self._key = pair or serving_pair()
        self.authority = folder / "ca.crt"
        self.authority.write_text(self.certificate)
        self.postgres_url, self.redis_url = self._start_postgres(), self._start_redis()
        self.settings = {
            "DATABASE_URL": f"{self.postgres_url}?sslmode=verify-full&sslrootcert={self.authority}",
            "REDIS_URL": f"{self.redis_url}?ssl_ca_certs={self.authority}",
            "LEASTWISE_SECRET_KEY": secrets.token_hex(),
            "LEASTWISE_ENCRYPTION_KEYS": Fernet.generate_key().decode(),
            "LEASTWISE_ALLOW_LOOPBACK": "true",
        }

    def run(self, *arguments, module="controlplane.cli", **settings):
        """A setting that is None is left out."""
        env = {name: value for name, value in (self.environment() | settings).items() if value is not None}
        command = python(module, *arguments)
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120, check=False)

    def make_token(self):
        return self.run("shell", "-c", MAKE_TOKEN, module="django").stdout.split()[-1]

    def environment(self):
        return user_environment() | self.settings | {"DJANGO_SETTINGS_MODULE": "controlplane.settings"}

    def start(self, role, name=None, **settings):
        port = self.ports[name or role] = free_port()
        command = python("controlplane.cli", role, "--bind" if role == "web" else "--probe-bind", f"{LOOPBACK}:{port}")
        self.supervisor.start(Service(name or role, command, self.folder, self.environment() | settings))

    def await_probe(self, name, path, wanted=200):
        try:
            until(lambda: status(self.ports[name], path) == wanted, f"{wanted} from {path} of {name}", 90)
        except AssertionError as error:
            error.add_note(self.log(name)[-3000:])
            raise

    def process(self, name):
        return self.supervisor.children[name].process

    def log(self, name):
        return self.supervisor.log(name).read_text()

    @contextlib.contextmanager
    def without(self, name):
        service = self.supervisor.children[name].service
        self.supervisor.stop(name)
        try:
            yield
        finally:
            self.supervisor.start(service)
            self.supervisor.wait_until_ready(name)

    def _start_postgres(self):
        server = Postgres(self.folder / "postgres", secrets.token_hex(), durable=False)
        server.start(self.supervisor)
        service, owner = self.supervisor.children["postgres"].service, server.folder.stat()
        self.supervisor.stop("postgres")
        files = {
            "server.crt": self.certificate,
            "server.key": self._key,
            "pg_hba.conf": "hostssl all all all scram-sha-256",
        }
        for name, text in files.items():
            (server.folder / name).write_text(text)
            (server.folder / name).chmod(0o600)
            os.chown(server.folder / name, owner.st_uid, owner.st_gid)
        self.supervisor.start(replace(service, command=[*service.command, "--ssl=on"]))
        self.supervisor.wait_until_ready("postgres")
        return server.url

    def _start_redis(self):
        port, password = free_port(), secrets.token_hex()
        (self.folder / "redis.key").write_text(self._key)
        (self.folder / "redis.conf").write_text(
            f'bind {LOOPBACK}\nport 0\ntls-port {port}\nrequirepass {password}\nsave ""\n'
            "tls-cert-file ca.crt\ntls-key-file redis.key\ntls-auth-clients no\n"
        )
        command = [REDIS.path("redis-server"), "redis.conf"]
        self.supervisor.start(Service("redis", command, self.folder, {}, is_ready=lambda: is_listening(port)))
        self.supervisor.wait_until_ready("redis")
        return f"rediss://:{password}@{LOOPBACK}:{port}/0"
