"""Leastwise with a real node, and a link between the node's network and the tests' own. Neither leads anywhere else."""

import contextlib
import os
import socket
import subprocess
import sys
import time

from controlplane.local.host import LOOPBACK
from controlplane.local.programs import CONTAINER_RUNTIME, COREDNS, CRANE, KUBERNETES, POSTGRES, REDIS
from controlplane.local.sandbox import tunnels
from controlplane.local.sandbox.addresses import NODE_IP, POD_NETWORK, SERVICE_NETWORK
from controlplane.local.sandbox.node import launch, namespaces
from e2e import images, provider
from extensions.programs import GIT, HELM, KUSTOMIZE
from tests.support import browser
from tests.support.product import running

OUTSIDE = "10.89.0.2"  # the tests, as pods see them
PUBLIC, PUBLIC_IP = "registry.test", "10.89.0.3"  # the tests again, with no route from the node
DATA_DIR = "E2E_DATA_DIR"


@contextlib.contextmanager
def started(data_dir):
    began = time.monotonic()

    def report(step):
        sys.stderr.write(f"==> {step} (at {time.monotonic() - began:.0f} s)\n")

    report("Fetching programs and building images")
    download(data_dir / "sandbox" / launch.IMAGES)
    namespaces.leave_network()
    ip("link set lo up", f"address add {PUBLIC_IP} dev lo")
    hosts = data_dir.with_name("hosts")
    hosts.write_text(f"{LOOPBACK} localhost {socket.gethostname()}\n{PUBLIC_IP} {PUBLIC}\n")
    subprocess.run(["mount", "--bind", hosts, "/etc/hosts"], check=True)
    report("Starting Leastwise and the node")
    with running(data_dir, "--real-node"):
        link(node_pid(data_dir))
        os.environ[DATA_DIR] = str(data_dir)
        report("Running the tests")
        yield


def download(image_folder):
    """All that needs a network."""
    for programs in (POSTGRES, REDIS, KUBERNETES, COREDNS, CRANE, HELM.package, KUSTOMIZE.package, GIT.package):
        programs.path("")
    CONTAINER_RUNTIME.root()
    browser.from_path() or browser.from_debian()
    images.build(image_folder)
    provider.fetch()


def node_pid(data_dir):
    return int((data_dir / "sandbox" / launch.PID_FILE).read_text())


def link(node):
    ip(f"link add node type veth peer name tests netns {node}")
    with namespaces.network_of(node):
        ip("link set tests up", f"route add {OUTSIDE} dev tests")
    ip(
        f"address add {OUTSIDE} peer {NODE_IP} dev node",
        "link set node up",
        *(f"route add {network} via {NODE_IP}" for network in (POD_NETWORK, SERVICE_NETWORK)),
    )


def ip(*commands):
    subprocess.run(
        ["ip", "-batch", "-"],
        input="\n".join(commands) + "\n",
        text=True,
        env=CONTAINER_RUNTIME.environment(),
        check=True,
    )


def forwarded(port):
    """Let pods reach a server on loopback, at OUTSIDE and the same port."""
    return relayed((OUTSIDE, port), to=(LOOPBACK, port))


@contextlib.contextmanager
def relayed(address, to):
    with socket.create_server(address) as listener:
        tunnels.forward(listener, lambda: socket.create_connection(to))
        try:
            yield
        finally:
            listener.shutdown(socket.SHUT_RDWR)
