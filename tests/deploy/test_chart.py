import base64
import secrets
import subprocess
from pathlib import Path

import pytest
import urllib3
import yaml
from kubernetes.utils import parse_quantity

from controlplane.local.programs import HELM
from controlplane.local.supervisor import Supervisor
from extensions.actions.catalogs import MAX_UPLOAD_BYTES
from extensions.archives import MIB
from extensions.programs.confinement import Limits
from tests.deploy.kubelet import POD_IP, LocalPod
from tests.roles.support import PASSWORD, Installation, status
from tests.support import until

CHART = Path(__file__).parents[2] / "deploy" / "chart"
NAMESPACE = "charted"
VALUES = {
    "url": "https://leastwise.example.com",
    "image": {"repository": "leastwise"},
    "secret": {"extraSettings": ["LEASTWISE_METRICS_TOKEN"]},
    "authorities": {"configMap": "authorities"},
    "settings": {"LEASTWISE_ALLOW_LOOPBACK": True, "LEASTWISE_EVENT_RETENTION_DAYS": 30},
    "ingress": {"enabled": True, "tlsSecret": "tls"},
    "networkPolicy": {"webFrom": [{"namespaceSelector": {"matchLabels": {"role": "ingress"}}}]},
    "nodeSelector": {"kubernetes.io/os": "linux"},
}
AS_FROM_THE_INGRESS = {"Host": "leastwise.example.com", "X-Forwarded-Proto": "https", "Connection": "close"}
COMPONENTS = {"migrate", "web", "watcher", "worker-passes", "worker-deliveries", "worker-pulls"}


def helm(home, command, *options, values=VALUES, kubeconfig=""):
    return subprocess.run(
        [HELM.path("helm"), command, "leastwise", CHART, "--namespace", NAMESPACE, "--values", "-", *options],
        input=yaml.safe_dump(values),
        env={"HOME": str(home), "KUBECONFIG": str(kubeconfig)},
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )


def named(kind, name, **content):
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": NAMESPACE}, **content}


def pods(kube):
    found = {pod["spec"]["containers"][0]["name"]: pod for pod in kube.list("v1", "Pod", NAMESPACE)}
    return found if found.keys() == COMPONENTS else None


def test_the_chart_holds_nothing_cluster_wide_and_no_secret(tmp_path):
    rendered = helm(tmp_path, "template")
    objects = [item for item in yaml.safe_load_all(rendered.stdout) if item]
    assert {item["metadata"]["namespace"] for item in objects} == {NAMESPACE}, rendered.stderr
    assert not {item["kind"] for item in objects} & {"ClusterRole", "ClusterRoleBinding", "Secret"}
    rules = [rule for item in objects for rule in item.get("rules", ())]
    assert rules == [{"apiGroups": ["events.k8s.io"], "resources": ["events"], "verbs": ["create", "patch"]}]
    for pod in (item["spec"]["template"]["spec"] for item in objects if item["kind"] in ("Deployment", "Job")):
        assert pod["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
        assert "command" not in pod["containers"][0], "it would take the place of the image's init"
        migrates = pod["containers"][0]["name"] == "migrate"
        assert ("admin-password" in str(pod), pod["automountServiceAccountToken"]) == (migrates, not migrates)


@pytest.mark.parametrize("queue", ["passes", "pulls"])
def test_a_worker_outlives_renders_that_all_reach_their_bound(queue):
    worker = yaml.safe_load((CHART / "values.yaml").read_text())["workers"][queue]
    assert parse_quantity(worker["resources"]["limits"]["memory"]) > worker["concurrency"] * Limits().memory


def first_of(kind, rendered):
    assert rendered.returncode == 0, rendered.stderr
    return next(item for item in yaml.safe_load_all(rendered.stdout) if item and item["kind"] == kind)


def test_dns_stays_open_whatever_else_is_closed(tmp_path):
    closed = {"networkPolicy": {"egress": [{"ports": [{"protocol": "TCP", "port": 443}]}]}}
    rules = first_of("NetworkPolicy", helm(tmp_path, "template", values=VALUES | closed))["spec"]["egress"]
    ports = {(port["protocol"], port["port"]) for rule in rules for port in rule["ports"]}
    assert ports == {("UDP", 53), ("TCP", 53), ("UDP", 5353), ("TCP", 5353), ("TCP", 443)}


def test_the_ingress_lets_the_largest_upload_through_unless_told_otherwise(tmp_path):
    sizes = first_of("Ingress", helm(tmp_path, "template"))["metadata"]["annotations"]
    assert [int(size.removesuffix("m")) * MIB > MAX_UPLOAD_BYTES for size in sizes.values()] == [True, True]
    own = {"nginx.ingress.kubernetes.io/proxy-body-size": "8m", "team": "platform"}
    rendered = helm(tmp_path, "template", values=VALUES | {"ingress": {"enabled": True, "annotations": own}})
    assert first_of("Ingress", rendered)["metadata"]["annotations"] == sizes | own


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"url": ""}, "Set url"),
        ({"image": {}}, "Set image.repository"),
        ({"web": {"replica": 3}}, "replica"),
        ({"settings": {"REDIS_URL": "redis://redis"}}, "belongs in the Secret"),
    ],
)
def test_wrong_values_are_refused(tmp_path, change, cause):
    rendered = helm(tmp_path, "template", values=VALUES | change)
    assert (rendered.returncode, cause in rendered.stderr) == (1, True), rendered.stderr


def test_the_pods_are_admitted_and_their_commands_serve(kube, tmp_path):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    kube.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": labels}})
    lax = named("Pod", "lax", spec={"containers": [{"name": "lax", "image": "lax"}]})
    collection = f"/api/v1/namespaces/{NAMESPACE}/pods"
    until(lambda: "violates PodSecurity" in str(kube.request("POST", collection, lax)), "a lax pod's refusal")

    with Supervisor(tmp_path / "logs") as supervisor:
        site, metrics_token = Installation(tmp_path, supervisor), secrets.token_hex()
        stored = {
            name: value.replace(str(site.authority), "/etc/leastwise/authorities/ca.crt")
            for name, value in site.settings.items()
        } | {"admin-password": PASSWORD, "LEASTWISE_METRICS_TOKEN": metrics_token}
        kube.apply(named("Secret", "leastwise", stringData=stored))
        kube.apply(named("ConfigMap", "authorities", data={"ca.crt": site.certificate}))
        installed = helm(tmp_path, "install", kubeconfig=kube.admin_kubeconfig)
        assert installed.returncode == 0, installed.stderr

        admitted = until(lambda: pods(kube), "a pod of each role", 60)
        local = {name: LocalPod(kube, pod, tmp_path / name) for name, pod in admitted.items()}
        cluster = yaml.safe_load(kube.admin_kubeconfig.read_text())["clusters"][0]["cluster"]
        api_server = cluster["server"], base64.b64decode(cluster["certificate-authority-data"]).decode()
        supervisor.run(local.pop("migrate").service(*api_server))
        for name, pod in local.items():
            supervisor.start(pod.service(*api_server))
            site.ports[name] = pod.port
        for name, pod in local.items():
            for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
                site.await_probe(name, pod.container[probe]["httpGet"]["path"])
        scrape = {"Host": f"{POD_IP}:8000", "Authorization": f"Bearer {metrics_token}"}
        assert status(site.ports["web"], "/metrics", **scrape) == 200

        home = urllib3.request(
            "POST",
            f"http://127.0.0.1:{site.ports['web']}/api/v1/clusters/",
            json={"name": "home", "in_cluster": True},
            headers={"Authorization": f"Bearer {site.make_token()}", **AS_FROM_THE_INGRESS},
            redirect=False,
            timeout=30,
        ).json()
        assert home["identity"] == f"system:serviceaccount:{NAMESPACE}:leastwise"

        def regarded():
            events = kube.list("events.k8s.io/v1", "Event", NAMESPACE)
            return {event["regarding"].get("uid") for event in events if event["reason"] == "Created"}

        courier = admitted["worker-deliveries"]["metadata"]["uid"]
        until(lambda: courier in regarded(), "an Event about the pod that delivered it")

    newer = VALUES | {"image": {"repository": "leastwise", "tag": "next"}}
    upgraded = helm(tmp_path, "upgrade", values=newer, kubeconfig=kube.admin_kubeconfig)
    assert upgraded.returncode == 0, upgraded.stderr
    jobs = [job for job in kube.list("batch/v1", "Job", NAMESPACE) if "deletionTimestamp" not in job["metadata"]]
    assert [job["spec"]["template"]["spec"]["containers"][0]["image"] for job in jobs] == ["leastwise:next"]
    kube.delete("v1", "Namespace", NAMESPACE)
