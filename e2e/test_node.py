"""The node itself: what an add-on expects of any cluster."""

import subprocess

import urllib3

from controlplane.local.programs import KUBERNETES
from controlplane.local.sandbox.node.configuration import PAUSE_IMAGE
from tests.support import until

NAMESPACE = "default"


def kubectl(product, *arguments):
    command = [KUBERNETES.path("kubectl"), "--kubeconfig", product.kubeconfig, "--cache-dir=", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def run_pod(kube, name, script, image=PAUSE_IMAGE):
    container = {"name": "main", "image": image, "command": ["/bin/busybox", "sh", "-c", script]}
    metadata = {"name": name, "namespace": NAMESPACE, "labels": {"app": name}}
    kube.apply({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}})
    until(lambda: kube.get("v1", "Pod", name, NAMESPACE)["status"]["phase"] == "Running", f"{name} to run", 120, 0.5)


def test_a_service_answers_by_name_and_kubectl_reaches_into_pods(product, kube):
    run_pod(kube, "server", "echo started; echo hello >/dev/shm/index.html; exec busybox httpd -f -p 8080 -h /dev/shm")
    run_pod(kube, "client", "exec busybox sleep inf")
    spec = {"selector": {"app": "server"}, "ports": [{"port": 80, "targetPort": 8080}]}
    kube.apply(
        {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "namespace": NAMESPACE}, "spec": spec}
    )

    for pod in ("client", "server"):
        fetch = ["exec", pod, "--", "busybox", "wget", "-qO-", "http://web.default.svc"]
        until(lambda fetch=fetch: kubectl(product, *fetch).stdout == "hello\n", f"an answer in {pod}", 60, 0.5)
    assert kubectl(product, "logs", "server").stdout == "started\n"
    address = kube.get("v1", "Service", "web", NAMESPACE)["spec"]["clusterIP"]
    assert urllib3.request("GET", f"http://{address}/", timeout=10).data == b"hello\n"
