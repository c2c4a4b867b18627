"""The node's process on the host. It boots the node, and is the only way into its network or out of it."""

import errno
import os
import socket
import subprocess
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from controlplane.local.host import LOOPBACK, write_private
from controlplane.local.programs import CONTAINER_RUNTIME, COREDNS, KUBERNETES
from controlplane.local.sandbox import addresses, tunnels
from controlplane.local.sandbox.admin import Administrator
from controlplane.local.sandbox.node import configuration, namespaces
from controlplane.local.sandbox.node.idle import write_idle_image
from controlplane.local.supervisor import Service, python

SERVICE = "node"
# In the sandbox's folder:
IMAGES = "images"  # archives, imported at each start
PID_FILE = "node.pid"  # of a process in the node's network, once it has booted
STATE = Path("node")  # the node's /var/lib

REGISTRY_PROXY_PORT = 3128
HTTPS_PORT = 443
DIAL_SECONDS = 10


def service(admin_kubeconfig: Path) -> Service:
    folder, cluster = admin_kubeconfig.parent, Administrator(admin_kubeconfig)
    _environment()  # a download does not count against the time to start
    (folder / PID_FILE).unlink(missing_ok=True)
    return Service(
        SERVICE,
        python(__name__, admin_kubeconfig),
        folder,
        is_ready=lambda: (folder / PID_FILE).exists() and _takes_pods(cluster),
    )


def main(admin_kubeconfig: Path) -> None:
    cluster = Administrator(admin_kubeconfig)
    cluster.apply(configuration.API_ENDPOINTS)
    _lay_out(configuration.files(admin_kubeconfig, cluster, CONTAINER_RUNTIME.root()))
    boot = Path(__file__).with_name("boot.sh").read_text()  # the node's user may not reach this installation
    node = namespaces.spawn(["sh", "-c", boot], STATE, _environment())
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
    config = STATE / "config"
    for name, text in files.items():
        (config / name).parent.mkdir(parents=True, exist_ok=True)
        (config / name).write_text(text)
    for path in (STATE, config, *config.rglob("*")):
        os.chown(path, namespaces.FIRST_ID, namespaces.FIRST_ID)


def _import_images(node: int) -> None:
    write_idle_image(Path(IMAGES, "leastwise-pause.tar"), [configuration.PAUSE_IMAGE])
    containerd = [f"--address=/proc/{node}/root/run/containerd/containerd.sock", "--namespace=k8s.io"]
    for archive in Path(IMAGES).glob("*.tar"):
        if subprocess.call(["ctr", *containerd, "images", "import", archive], env=_environment()):  # noqa: S607
            sys.exit(f"{archive.absolute()} is not an image that containerd can import.")


def _connect(node: int, api_port: int) -> None:
    with namespaces.network_of(node):
        api = socket.create_server(("", configuration.API_PORT))
        registries = socket.create_server((LOOPBACK, REGISTRY_PROXY_PORT))
    tunnels.forward(api, lambda: socket.create_connection((LOOPBACK, api_port), DIAL_SECONDS))
    tunnels.proxy(registries, _dial_registry)
    tunnels.proxy(tunnels.egress_listener(), partial(_dial_inside, node))


def _dial_inside(node: int, host: str, port: int) -> socket.socket:
    with namespaces.network_of(node):
        return socket.create_connection((host, port), DIAL_SECONDS)


def _dial_registry(host: str, port: int) -> socket.socket:
    """For containerd. A pod in the node's own network could ask too, and so gets nothing but HTTPS."""
    if port != HTTPS_PORT:
        raise OSError(errno.EACCES, f"The sandbox pulls images only from port {HTTPS_PORT}")
    return socket.create_connection((host, port), DIAL_SECONDS)


def _takes_pods(cluster: Administrator) -> bool:
    status, node = cluster.request("GET", f"/api/v1/nodes/{addresses.NODE}")
    return status == 200 and not node["spec"].get("taints")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
