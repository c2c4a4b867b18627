"""What a machine must have to run the node."""

import platform
import shutil
import subprocess
from pathlib import Path

from controlplane.local import debian
from controlplane.local.host import is_root
from controlplane.local.programs import CONTAINER_RUNTIME
from controlplane.local.sandbox.node import namespaces

# What the node asks of the kernel first. A container, or a kernel before 5.11, refuses some of it.
TRIAL = """
set -e
mount -t tmpfs tmpfs /run
mkdir /run/lower /run/upper /run/work /run/merged /run/sys
mount -t sysfs sysfs /run/sys
mount -t overlay -o userxattr,lowerdir=/run/lower,upperdir=/run/upper,workdir=/run/work overlay /run/merged
ip link add one type veth peer name other
nft "add table ip trial; add chain ip trial nat { type nat hook output priority 0; }"
echo 1 >/proc/sys/net/ipv4/ip_forward
"""


def missing() -> list[str]:
    """One sentence for each thing that this machine lacks."""
    needs = {
        "Linux on x86-64": (platform.system(), platform.machine()) == ("Linux", "x86_64"),
        "Debian, whose packages bring containerd": debian.is_debian(),
        "root, to map the ids of its user namespace": is_root(),
        "the program unshare, of util-linux": shutil.which("unshare"),
    }
    if lacking := [f"A real node needs {need}." for need, is_met in needs.items() if not is_met]:
        return lacking
    if refusal := _refusal():
        return [f"A real node needs user namespaces with overlay mounts, veth and nftables. Here: {refusal}"]
    return []


def _refusal() -> str:
    env = CONTAINER_RUNTIME.environment()
    try:
        trial = namespaces.spawn(["sh", "-c", TRIAL], Path("/"), env, stderr=subprocess.PIPE)
    except OSError as error:
        return str(error)
    complaint = trial.communicate()[1].decode().strip()
    return (complaint or f"status {trial.returncode}") if trial.returncode else ""
