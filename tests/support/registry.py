"""A real OCI registry on loopback, and the same behind a password. Images are pushed by crane."""

import base64
import http.client
import io
import json
import os
import re
import secrets
import subprocess
import tarfile
import tempfile
import threading
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from controlplane.local.programs import CRANE


def layer(files):
    """A tar of `files`, whose values are contents or ready-made entries."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            if isinstance(content, tarfile.TarInfo):
                content.name = name
                archive.addfile(content)
            else:
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def crane(*arguments):
    with tempfile.TemporaryDirectory() as no_logins:
        environment = os.environ | {"DOCKER_CONFIG": no_logins}
        command = [CRANE.path("crane"), *arguments]
        result = subprocess.run(command, capture_output=True, text=True, timeout=60, env=environment, check=False)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@dataclass
class Registry:
    host: str

    def push(self, name, files, labels=None):
        """Pushes an image of one layer as `name`, which may have a tag, and returns its reference as text."""
        return self.push_layers(name, [layer(files)], labels)

    def push_layers(self, name, layers, labels=None, *, oci=False):
        reference = f"{self.host}/{name if ':' in name else f'{name}:latest'}"
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(number)) for number in range(len(layers))]
            for path, content in zip(paths, layers, strict=True):
                path.write_bytes(content)
            crane("append", f"--oci-empty-base={oci}", "-t", reference, *(f"--new_layer={path}" for path in paths))
        if labels:
            crane("mutate", reference, *(f"--label={key}={value}" for key, value in labels.items()))
        return reference


@dataclass
class PrivateRegistry:
    host: str
    store: Registry
    username: str
    password: str

    @property
    def auth(self):
        return base64.b64encode(f"{self.username}:{self.password}".encode()).decode()

    @property
    def docker_config(self):
        """The text of a config.json that may pull from here."""
        return json.dumps({"auths": {self.host: {"auth": self.auth}}})

    def push(self, name, files, labels=None):
        return self.store.push(name, files, labels).replace(self.store.host, self.host, 1)


class Request(BaseHTTPRequestHandler):
    def handle_any(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.respond(self)

    do_GET = do_HEAD = do_POST = do_CONNECT = handle_any  # noqa: N815

    def answer(self, status, headers=None, body=b""):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | (headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def fetch(self, host):
        """What the registry at `host` answers to this request, as the arguments of `answer`."""
        with closing(http.client.HTTPConnection(host, timeout=30)) as connection:
            connection.request(self.command, self.path[self.path.index("/v2/") :])
            response = connection.getresponse()
            return response.status, dict(response.headers), response.read()

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(respond, tls=None):
    """Calls `respond` with each `Request` to a loopback port, and yields the host."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Request) as server:
        server.respond = respond
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@contextmanager
def _crane_registry(folder):
    log = folder / "registry.log"
    command = [CRANE.path("crane"), "registry", "serve", "--address", "127.0.0.1:0"]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            deadline = time.monotonic() + 30
            while not (port := re.search(r"serving on port (\d+)\n", log.read_text())):
                assert process.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.02)
            yield Registry(f"127.0.0.1:{port[1]}")
        finally:
            process.kill()


@pytest.fixture(scope="session")
def registry(servers, tmp_path_factory):
    with _crane_registry(tmp_path_factory.mktemp("registry")) as running:
        yield running


@pytest.fixture(scope="session")
def private_registry(servers, tmp_path_factory):
    def respond(request):
        if request.headers["Authorization"] == f"Basic {private.auth}":
            request.answer(*request.fetch(store.host))
        else:
            request.answer(401, {"WWW-Authenticate": 'Basic realm="private"'})

    with _crane_registry(tmp_path_factory.mktemp("private-registry")) as store, serving(respond) as host:
        private = PrivateRegistry(host, store, "puller", secrets.token_hex())
        yield private
