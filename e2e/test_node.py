"""The node itself: what an add-on expects of any cluster, and what the host may expect of the node."""

import contextlib
import ssl
import stat
import subprocess
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import urllib3

from controlplane.local.host import LOOPBACK
from controlplane.local.programs import KUBERNETES
from controlplane.local.sandbox import kubelet
from controlplane.local.sandbox.addresses import NODE_IP
from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.sandbox.node import launch
from controlplane.local.sandbox.node.configuration import PAUSE_IMAGE
from controlplane.local.sandbox.node.idle import write_idle_image
from controlplane.local.supervisor import Supervisor
from e2e import site
from extensions.bundles.pki import renewed
from tests.support import until
from tests.support.cluster import Cluster
from tests.support.registry import crane, serving

NAMESPACE = "default"
IDLE = "trap exit TERM; busybox sleep inf & wait"


def kubectl(product, *arguments):
    command = [KUBERNETES.path("kubectl"), "--kubeconfig", product.kubeconfig, "--cache-dir=", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)


def named(kind, name, **spec):
    metadata = {"name": name, "namespace": NAMESPACE, "labels": {"app": name}}
    return {"apiVersion": "v1", "kind": kind, "metadata": metadata, "spec": spec}


def run_pod(kube, name, script=IDLE, image=PAUSE_IMAGE, mounts=(), **spec):
    container = {"name": "main", "image": image, "command": ["busybox", "sh", "-c", script], "volumeMounts": mounts}
    until(lambda: kube.get("v1", "ServiceAccount", "default", NAMESPACE), "the namespace's account")
    kube.apply(named("Pod", name, containers=[container], **spec))
    until(lambda: kube.get("v1", "Pod", name, NAMESPACE)["status"]["phase"] == "Running", f"{name} to run", 120, 0.5)


def test_a_service_answers_by_name_and_kubectl_reaches_into_pods(product, kube):
    run_pod(kube, "server", "echo started; echo hello >/dev/shm/index.html; exec busybox httpd -f -p 8080 -h /dev/shm")
    run_pod(kube, "client")
    kube.apply(named("Service", "web", selector={"app": "server"}, ports=[{"port": 80, "targetPort": 8080}]))

    for pod in ("client", "server"):
        fetch = ["exec", pod, "--", "busybox", "wget", "-qO-", "http://web.default.svc"]
        until(lambda fetch=fetch: kubectl(product, *fetch).stdout == "hello\n", f"an answer in {pod}", 60, 0.5)
    assert kubectl(product, "logs", "server").stdout == "started\n"


def test_the_kubelet_answers_no_stranger(kube):
    with pytest.warns(urllib3.exceptions.InsecureRequestWarning):
        reply = urllib3.PoolManager(cert_reqs=ssl.CERT_NONE).request("GET", f"https://{NODE_IP}:{kubelet.PORT}/pods")

    assert reply.status == 401


def test_the_hosts_loopback_is_not_the_nodes(product, kube):
    run_pod(kube, "on-the-node", hostNetwork=True)

    def connects(port):
        return kubectl(product, "exec", "on-the-node", "--", *f"busybox nc {LOOPBACK} {port} -e busybox true".split())

    assert connects(launch.REGISTRY_PROXY_PORT).returncode == 0
    assert "Connection refused" in connects(urlsplit(product.url).port).stderr


def test_an_image_is_pulled_from_a_registry_that_only_the_host_can_reach(product, kube, registry, tmp_path):
    write_idle_image(tmp_path / "image.tar", ["idle:1"])
    crane("push", tmp_path / "image.tar", f"{registry.host}/idle:1")
    issued = renewed({}, [site.PUBLIC], datetime.now(UTC))
    (tmp_path / "pair.pem").write_bytes(issued["tls.crt"] + issued["tls.key"])
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "pair.pem")
    trusted = product.data_dir / "sandbox" / launch.CONFIG / "certs.d" / site.PUBLIC
    trusted.mkdir()
    (trusted / "ca.crt").write_bytes(issued["ca.crt"])

    with (
        serving(lambda request: request.answer(*request.fetch(registry.host)), tls) as host,
        site.relayed((site.PUBLIC_IP, 443), to=(LOOPBACK, urlsplit(f"//{host}").port)),
    ):
        run_pod(kube, "pulled", image=f"{site.PUBLIC}/idle:1")

    assert kube.get("v1", "Pod", "pulled", NAMESPACE)["status"]["containerStatuses"][0]["imageID"].startswith(
        site.PUBLIC
    )


def test_pages_do_not_call_its_pods_simulated(product, page):
    page.goto(f"{product.url}/clusters/sandbox/extensions/greeter/")
    page.get_by_label("Username").fill(product.username)
    page.get_by_label("Password").fill(product.password)
    page.get_by_role("button", name="Sign in").click()

    assert "Its pods are real" in page.locator(".sandbox").inner_text()
    assert "simulated" not in page.content()


def descendants(pid):
    children = []
    for listed in Path(f"/proc/{pid}/task").glob("*/children"):
        with contextlib.suppress(OSError):
            children += map(int, listed.read_text().split())
    return [each for child in children for each in (child, *descendants(child))]


def is_alive(pid):
    try:
        return "State:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_a_killed_node_leaves_nothing_running_and_comes_back_with_its_volumes(servers, tmp_path):
    sandbox, mounts = (
        Sandbox(tmp_path / "sandbox", durable=False, real_node=True),
        Path("/proc/self/mounts").read_text(),
    )
    (sandbox.folder / "node").mkdir(mode=0o700, parents=True)  # as the simulated node leaves it under a strict umask
    with Supervisor(tmp_path / "logs") as supervisor:
        sandbox.start(supervisor)
        sandbox.finish_starting(supervisor)
        assert stat.S_IMODE(sandbox.folder.stat().st_mode) == 0o700
        kube = Cluster(sandbox.admin_kubeconfig)
        size = {"requests": {"storage": "1Mi"}}
        kube.apply(named("PersistentVolumeClaim", "data", accessModes=["ReadWriteOnce"], resources=size))
        volumes = [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}]
        script = f"echo started >>/data/starts; {IDLE}"
        run_pod(kube, "keeper", script, mounts=[{"name": "data", "mountPath": "/data"}], volumes=volumes)
        starts = until(lambda: next(sandbox.folder.glob("node/volumes/*/starts"), None), "the pod to write")
        launcher = supervisor.children[launch.SERVICE].process
        inside = descendants(launcher.pid)
        assert any("sleep" in Path(f"/proc/{pid}/cmdline").read_text() for pid in inside if is_alive(pid))

        launcher.kill()

        until(lambda: not any(map(is_alive, inside)), "the node's processes to end")
        assert Path("/proc/self/mounts").read_text() == mounts
        supervisor.restart(launch.SERVICE)
        until(lambda: starts.read_text() == "started\n" * 2, "the pod to start again", 120, 0.5)
