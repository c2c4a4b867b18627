"""The whole product, started as a user starts it."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import pytest

from controlplane.local.host import free_port
from controlplane.local.programs import POSTGRES
from controlplane.local.supervisor import python
from tests.support import until
from tests.support.cluster import Cluster
from tests.support.rest import RestClient


def user_environment():
    """This process's environment without the settings that the tests gave it."""
    settings = ("DATABASE_URL", "REDIS_URL", "DJANGO_", "LEASTWISE_")
    return {name: value for name, value in os.environ.items() if not name.startswith(settings)}


def up_command(data_dir, *options):
    POSTGRES.path("postgres")  # `up` would fetch it in a process of its own, where a quick test is not stopped
    return python("controlplane.cli", "up", "--data-dir", data_dir, "--port", str(free_port()), *options)


class Product:
    def __init__(self, process, data_dir):
        access = json.loads((data_dir / "access.json").read_text())
        self.process = process
        self.data_dir = data_dir
        self.url = access["url"]
        self.username = access["username"]
        self.password = access["password"]
        self.token = access["token"]
        self.kubeconfig = Path(access["kubeconfig"]) if "kubeconfig" in access else None
        self.kube = Cluster(self.kubeconfig) if self.kubeconfig else None
        self.client = RestClient(self.url, self.token)

    def api(self, method, path, body=None):
        """The status and JSON of a request. `path` is relative to /api/v1/."""
        return self.client.request(method, path, body)


@contextlib.contextmanager
def running(data_dir, *options, **settings):
    output, env = data_dir.with_suffix(".out"), user_environment() | settings
    with output.open("w") as log:
        process = subprocess.Popen(up_command(data_dir, *options), env=env, stdout=log, stderr=log)
    try:
        until(lambda: process.poll() is not None or "is running" in output.read_text(), "`up` to serve", seconds=600)
        assert process.poll() is None, output.read_text()
        yield Product(process, data_dir)
    finally:
        process.terminate()
        process.wait(60)


@pytest.fixture(scope="session")
def product(servers, tmp_path_factory):
    with running(tmp_path_factory.mktemp("product") / "data", "--sandbox") as started:
        yield started
