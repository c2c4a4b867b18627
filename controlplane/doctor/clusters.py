"""Whether each cluster answers, and takes Leastwise's credential."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from controlplane.doctor.findings import Finding, Level
from extensions.kube.control_plane import ControlPlaneClient
from extensions.kube.errors import KubeError, UnauthorizedError
from extensions.models import Cluster

AT_ONCE = 16
REPLACE = "Give the cluster a new kubeconfig."


def check_clusters() -> Iterator[Finding]:
    with ThreadPoolExecutor(AT_ONCE) as threads:
        yield from threads.map(_check, list(Cluster.objects.all()))


def _check(cluster: Cluster) -> Finding:
    subject = f"cluster {cluster}"
    try:
        client = ControlPlaneClient(cluster.endpoint())
        identity, version = client.username(), client.version()  # the first refuses a version that is too old
    except UnauthorizedError as error:
        mend = "Run the doctor in one of Leastwise's pods." if cluster.in_cluster else REPLACE
        return Finding(Level.PROBLEM, subject, str(error), mend)
    except KubeError as error:
        return Finding(Level.PROBLEM, subject, str(error), "Check the API server, and the network from here to it.")

    text = f"Kubernetes {version} knows Leastwise as {identity}."
    if end := cluster.credential_expires_at:
        text += f" The credential expires at {end:%Y-%m-%d %H:%M} UTC."
    if cluster.identity and identity != cluster.identity:
        return Finding(Level.PROBLEM, subject, f"{text} The grants name {cluster.identity}.", REPLACE)
    if cluster.credential_problem:
        mend = "Mend that before it expires, or give the cluster a new kubeconfig."
        return Finding(Level.WARNING, subject, f"{text} Renewing it failed: {cluster.credential_problem}", mend)
    if cluster.credential_warning:
        return Finding(Level.WARNING, subject, text, REPLACE)
    return Finding(Level.OK, subject, text)
