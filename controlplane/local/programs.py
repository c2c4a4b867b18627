"""The servers that `up` and the tests install, from conda-forge where it has them."""

from controlplane.local.debian import Packages
from extensions import programs
from extensions.programs.conda import Programs as Programs

# A data folder belongs to one major version of PostgreSQL, and to one minor version of etcd.
POSTGRES = Programs("PostgreSQL", ("postgresql 18.*",), "To use a server of your own, set DATABASE_URL.")
REDIS = Programs("Redis", ("redis-server 8.*",), "To use a server of your own, set REDIS_URL.")
KUBERNETES = Programs(
    "Kubernetes and etcd",
    ("kubernetes-server 1.34.*", "kubernetes-client 1.34.*", "etcd 3.4.*"),
    "The sandbox needs Linux on x86-64. Elsewhere, run `leastwise up` without --sandbox and register a cluster.",
)
COREDNS = Programs("CoreDNS", ("coredns 1.*",), "A real node needs it.")
CONTAINER_RUNTIME = Packages(
    "containerd", ("containerd", "runc", "containernetworking-plugins", "busybox-static", "iproute2", "nftables")
)
CRANE = Programs("crane", ("crane 0.*",), "The tests use it to serve and push images.")
HELM = programs.HELM.package
