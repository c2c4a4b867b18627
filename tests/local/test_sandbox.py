import subprocess

from controlplane.local.sandbox.cluster import Sandbox
from controlplane.local.sandbox.kubelet import SIMULATE
from controlplane.local.supervisor import Supervisor
from tests.support import until

IDENTITY = "system:serviceaccount:leastwise:leastwise"


def workload(kind, name, annotations=None, **pod):
    template = {
        "metadata": {"labels": {"app": name}, "annotations": annotations or {}},
        "spec": {"containers": [{"name": "main", "image": "example.invalid/main"}], **pod},
    }
    selector = {} if kind == "Job" else {"selector": {"matchLabels": {"app": name}}}
    return {
        "apiVersion": "batch/v1" if kind == "Job" else "apps/v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": "default"},
        "spec": {"template": template, **selector},
    }


def status(kube, manifest):
    return kube.get(manifest["apiVersion"], manifest["kind"], manifest["metadata"]["name"], "default")["status"]


def pods(kube, app):
    return [pod for pod in kube.list("v1", "Pod", "default") if pod["metadata"].get("labels", {}).get("app") == app]


def test_workloads_become_ready_and_jobs_finish(kube):
    deployment = kube.apply(workload("Deployment", "sandbox-web"))
    stateful_set = kube.apply(workload("StatefulSet", "sandbox-store"))
    job = kube.apply(workload("Job", "sandbox-chore", restartPolicy="Never"))

    until(lambda: status(kube, deployment).get("availableReplicas"), "the Deployment to be available")
    until(lambda: status(kube, stateful_set).get("readyReplicas"), "the StatefulSet to be ready")
    until(lambda: status(kube, job).get("succeeded"), "the Job to succeed")


def test_a_pod_that_opts_out_stays_pending(kube):
    kube.apply(workload("Deployment", "sandbox-stuck", {SIMULATE: "false"}))
    until(lambda: pods(kube, "sandbox-stuck"), "the pod to exist")
    later = kube.apply(workload("Deployment", "sandbox-later"))
    until(lambda: status(kube, later).get("availableReplicas"), "the kubelet to have passed it")

    assert [pod["status"]["phase"] for pod in pods(kube, "sandbox-stuck")] == ["Pending"]


def test_a_pod_on_a_node_finishes_deleting(kube):
    deployment = kube.apply(workload("Deployment", "sandbox-placed", nodeName="somewhere"))
    until(lambda: status(kube, deployment).get("availableReplicas"), "the pod to run")

    kube.delete("apps/v1", "Deployment", "sandbox-placed", "default")

    until(lambda: not pods(kube, "sandbox-placed"), "the pod to go")


def test_the_control_planes_identity_is_refused_and_audited(kube, tmp_path):
    (tmp_path / "config").write_text(kube.kubeconfig())
    options = ["--kubeconfig", tmp_path / "config", "--cache-dir", tmp_path]

    done = subprocess.run([kube.kubectl, *options, "get", "secret", "audited"], capture_output=True, check=False)

    assert f'User "{IDENTITY}" cannot get' in done.stderr.decode()
    entries = until(lambda: [entry for entry in kube.audit() if "/audited" in entry["requestURI"]], "the audit entry")
    assert entries[0]["user"]["username"] == IDENTITY
    assert "admin" not in {entry["user"].get("username") for entry in kube.audit()}


def test_a_long_audit_log_stays_one_file(tmp_path):
    sandbox, earlier = Sandbox(tmp_path / "sandbox", audited=True, durable=False), 200 * 2**20
    sandbox.folder.mkdir()
    with sandbox.audit_log.open("wb") as log:
        log.truncate(earlier)

    with Supervisor(tmp_path / "logs") as supervisor:
        sandbox.start(supervisor)
        sandbox.finish_starting(supervisor)
        (tmp_path / "config").write_text(sandbox.create_identity())
        options = ["--kubeconfig", tmp_path / "config", "--cache-dir", tmp_path]
        subprocess.run([sandbox.kubectl, *options, "version"], capture_output=True, check=False)
        until(lambda: sandbox.audit_log.stat().st_size != earlier, "an audit entry")

    assert sandbox.audit_log.stat().st_size > earlier


def test_pods_still_start_after_the_api_server_restarts(kube):
    kube.restart_apiserver()

    deployment = kube.apply(workload("Deployment", "sandbox-after-restart"))

    until(lambda: status(kube, deployment).get("availableReplicas"), "the Deployment to be available", seconds=60)


def test_a_watch_without_a_version_starts_with_what_exists_of_a_quiet_kind(kube):
    metadata = {"name": "sandbox-quiet", "namespace": "default"}
    kube.apply({"apiVersion": "v1", "kind": "Secret", "metadata": metadata})
    kube.apply({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata})  # etcd moves on, and Secrets do not
    query = "watch=true&timeoutSeconds=1&fieldSelector=metadata.name=sandbox-quiet"

    event = kube.call("GET", f"/api/v1/namespaces/default/secrets?{query}")

    assert (event.get("type"), event["object"]["metadata"]["name"]) == ("ADDED", "sandbox-quiet")
