# The first process of the node's namespaces. It starts in the node's folder, and can write only what it mounts here.
set -eu

for folder in /run /opt /tmp /var/tmp /dev/shm; do mount -t tmpfs tmpfs "$folder"; done
bind() { mkdir -p "$2" && mount --no-canonicalize --bind "$1" "$2"; }
bind state /var/lib
bind config /run/config
bind volumes /var/lib/volumes
mkdir -p /var/lib/log
bind /var/lib/log /var/log
mount --make-rshared /  # for pods that ask for mount propagation; nothing leaves this namespace
cd /run/config

hostname "$NODE"
ip link set lo up
ip address add "$NODE_IP/32" dev lo
ip route add "$SERVICE_NETWORK" dev lo src "$NODE_IP"  # a packet needs a route before kube-proxy's rules see it
echo 1 >/proc/sys/net/ipv4/ip_forward

# If one of them ends, so does the node, and its supervisor starts it again.
trap 'exit 1' USR1
run() { { "$@" >&2 || echo "$1 ended with status $?" >&2; kill -USR1 1; } & }

run env HTTPS_PROXY="$REGISTRY_PROXY" NO_PROXY="$SERVICE_NETWORK,$POD_NETWORK" containerd --config containerd.toml
until ctr version >/dev/null 2>&1; do sleep 0.1; done
run kubelet --config kubelet.json --kubeconfig kubeconfig --node-ip "$NODE_IP"
run kube-proxy --config kube-proxy.json
run coredns -conf Corefile
echo

# The other end of this pipe closes however the process that holds it ends.
read -r _
