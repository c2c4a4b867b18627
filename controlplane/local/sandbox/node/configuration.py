"""What the node's programs read. The node has no cgroups of its own, so it enforces no resource limits."""

import json
from pathlib import Path

from controlplane.local.host import LOOPBACK
from controlplane.local.sandbox.addresses import NODE_IP, POD_NETWORK
from controlplane.local.sandbox.admin import Administrator, Json

FOLDER = "/run/config"  # as the node sees it
API_PORT = 6443
PAUSE_IMAGE = "leastwise.invalid/pause:1"

CONTAINERD = """
version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
disable_cgroup = true
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{runtime}/usr/lib/cni"
conf_dir = "{folder}/cni"
[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "{folder}/certs.d"
"""
COREFILE = f"""
cluster.local {{
  bind {NODE_IP}
  kubernetes {{
    kubeconfig {FOLDER}/kubeconfig sandbox
  }}
}}
"""
KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1",
    "kind": "KubeletConfiguration",
    "featureGates": {"KubeletInUserNamespace": True},
    "authentication": {"x509": {"clientCAFile": f"{FOLDER}/ca.crt"}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"},  # to the API server, which alone can authenticate
    "clusterDNS": [NODE_IP],
    "clusterDomain": "cluster.local",
    "resolvConf": "",
    "cgroupsPerQOS": False,
    "enforceNodeAllocatable": [],
    "failSwapOn": False,
    "localStorageCapacityIsolation": False,
    "makeIPTablesUtilChains": False,
    "volumePluginDir": "/var/lib/kubelet/volume-plugins",
    # The disk is the host's: however full, evict nothing, and keep images that could not be pulled again.
    "evictionHard": {"memory.available": "0%"},
    "imageGCHighThresholdPercent": 100,
}
KUBE_PROXY = {
    "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
    "kind": "KubeProxyConfiguration",
    "clientConnection": {"kubeconfig": f"{FOLDER}/kubeconfig"},
    "mode": "nftables",
    "clusterCIDR": POD_NETWORK,
    "oomScoreAdj": 0,
    # Zero leaves alone what only the host may set.
    "conntrack": {"maxPerCore": 0, "tcpEstablishedTimeout": "0s", "tcpCloseWaitTimeout": "0s"},
}
# Routed rather than bridged, so that kube-proxy's rules see what one pod sends to another.
CNI = {
    "cniVersion": "0.4.0",
    "name": "pods",
    "plugins": [
        {
            "type": "ptp",
            "ipam": {
                "type": "host-local",
                "subnet": POD_NETWORK,
                "routes": [{"dst": "0.0.0.0/0"}],
                "dataDir": "/run/cni",
            },
        }
    ],
}
# Where the Service `kubernetes` leads. The API server cannot say so itself, as it listens in another network.
API_ENDPOINTS: Json = {
    "apiVersion": "discovery.k8s.io/v1",
    "kind": "EndpointSlice",
    "metadata": {"name": "kubernetes", "namespace": "default", "labels": {"kubernetes.io/service-name": "kubernetes"}},
    "addressType": "IPv4",
    "endpoints": [{"addresses": [NODE_IP], "conditions": {"ready": True}}],
    "ports": [{"name": "https", "port": API_PORT}],
}


def files(admin_kubeconfig: Path, cluster: Administrator, runtime: Path) -> dict[str, str]:
    return {
        "ca.crt": cluster.authority,
        "kubeconfig": admin_kubeconfig.read_text().replace(cluster.server, f"https://{LOOPBACK}:{API_PORT}"),
        "containerd.toml": CONTAINERD.format(pause=PAUSE_IMAGE, runtime=runtime, folder=FOLDER),
        "cni/pods.conflist": json.dumps(CNI),
        "kubelet.json": json.dumps(KUBELET),
        "kube-proxy.json": json.dumps(KUBE_PROXY),
        "Corefile": COREFILE,
    }
