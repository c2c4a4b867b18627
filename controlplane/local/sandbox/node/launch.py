"""The node's process on the host. It boots the node, and is the only way into its network or out of it."""

import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from controlplane.local.host import LOOPBACK, write_private
from controlplane.local.programs import CONTAINER_RUNTIME, COREDNS, KUBERNETES
from controlplane.local.sandbox import addresses, kubelet, storage, tunnels
from controlplane.local.sandbox.admin import Administrator
from controlplane.local.sandbox.node import configuration, namespaces
from controlplane.local.sandbox.node.idle import write_idle_image
from controlplane.local.supervisor import Service, python
from extensions.net.addresses import address_policy
from extensions.net.pools import ForbiddenAddressError, dial

SERVICE = "node"
# In the sandbox's folder:
IMAGES = "images"  # archives, imported at each start
PID_FILE = "node.pid"  # of a process in the node's network, once it has booted
FOLDER = Path("node")
CONFIG = FOLDER / "config"

REGISTRY_PROXY_PORT = 3128
HTTPS_PORT = 443
DIAL_SECONDS = 10
START_SECONDS = 480  # importing takes about a minute for each gigabyte


def service(admin_kubeconfig: Path) -> Service:
    folder, cluster = admin_kubeconfig.parent, Administrator(admin_kubeconfig)
    _environment()  # a download does not count against the time to start
    (folder / PID_FILE).unlink(missing_ok=True)
    return Service(
        SERVICE,
        python(__name__, admin_kubeconfig),
        folder,
        is_ready=lambda: (folder / PID_FILE).exists() and kubelet.takes_pods(cluster),
        start_seconds=START_SECONDS,
    )


def main(admin_kubeconfig: Path) -> None:
    os.umask(0o022)  # the node reads what is laid out here, and the sandbox's own folder keeps others out
    cluster = Administrator(admin_kubeconfig)
    cluster.apply(configuration.API_ENDPOINTS)
    _lay_out(configuration.files(admin_kubeconfig, cluster, CONTAINER_RUNTIME.root()))
    boot = Path(__file__).with_name("boot.sh").read_text()  # the node's user may not reach this installation
    node = namespaces.spawn(["sh", "-c", boot], FOLDER, _environment())
    _connect(node.pid, urlsplit(cluster.server).port or 0)
    if node.stdout and node.stdout.readline():
        _import_images(node.pid)
        write_private(Path(PID_FILE), str(node.pid))
    sys.exit(node.wait())


def _environment() -> dict[str, str]:
    runtime = CONTAINER_RUNTIME.environment()
    folders = [str(KUBERNETES.path("kubelet").parent), str(COREDNS.path("coredns").parent), runtime["PATH"]]
    return runtime | {
        "PATH": os.pathsep.join(folders),
        "NODE": addresses.NODE,
        "NODE_IP": addresses.NODE_IP,
        "POD_NETWORK": addresses.POD_NETWORK,
        "SERVICE_NETWORK": addresses.SERVICE_NETWORK,
        "REGISTRY_PROXY": f"http://{LOOPBACK}:{REGISTRY_PROXY_PORT}",
    }


def _lay_out(files: Mapping[str, str]) -> None:
    """The node owns only `state`. Where root writes, a pod could otherwise plant a link to the host's files."""
    for folder in (FOLDER, FOLDER / "state", storage.VOLUMES, CONFIG, CONFIG / "cni", CONFIG / "certs.d"):
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)  # the simulated node's provisioner may have made it, under any umask
    os.chown(FOLDER / "state", namespaces.FIRST_ID, namespaces.FIRST_ID)
    for name, text in files.items():
        (CONFIG / name).write_text(text)


def _import_images(node: int) -> None:
    write_idle_image(Path(IMAGES, "leastwise-pause.tar"), [configuration.PAUSE_IMAGE])
    command = [
        "ctr",
        f"--address=/proc/{node}/root/run/containerd/containerd.sock",
        "-n=k8s.io",
        "images",
        "import",
        "-",
    ]
    for archive in Path(IMAGES).glob("*.tar"):
        with archive.open("rb") as content:
            if subprocess.call(command, stdin=content, env=_environment(), **namespaces.AS_NODE):
                sys.exit(f"{archive.absolute()} is not an image that containerd can import.")


def _connect(node: int, api_port: int) -> None:
    with namespaces.network_of(node):
        api = socket.create_server(("", configuration.API_PORT))
        registries = socket.create_server((LOOPBACK, REGISTRY_PROXY_PORT))
    tunnels.forward(api, lambda: socket.create_connection((LOOPBACK, api_port), DIAL_SECONDS))
    tunnels.proxy(registries, dial_registry)
    tunnels.proxy(tunnels.egress_listener(), partial(_dial_inside, node))


def _dial_inside(node: int, host: str, port: int) -> socket.socket:
    with namespaces.network_of(node):
        return socket.create_connection((host, port), DIAL_SECONDS)


def dial_registry(host: str, port: int) -> socket.socket:
    """For containerd. A `hostNetwork` pod can ask too, so it leads to no other port, nor to loopback or metadata."""
    if port != HTTPS_PORT:
        raise OSError(f"The sandbox pulls images only from port {HTTPS_PORT}")
    try:
        return dial(host, port, replace(address_policy(), allows_loopback=False), timeout=DIAL_SECONDS)
    except ForbiddenAddressError as error:
        raise OSError("The sandbox pulls no image from that address") from error


if __name__ == "__main__":
    main(Path(sys.argv[1]))
