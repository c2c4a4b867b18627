"""The sample under a lock: it works as ever, and whoever acts as its installer cannot change what runs."""

from e2e.sample import Sample, bundle_files, chart_files, eventually
from tests.support.cluster import shell


class LockedSample(Sample):
    """Its administrator runs the command that Leastwise prints."""

    def apply_grant(self, grant=None):
        done = shell(self.kube, self.client.call("GET", f"{self.url}lock/")["command"])
        assert done.returncode == 0, done.stderr
        self.reconcile()
        return grant

    def ready_pod(self):
        return eventually(lambda: len(pods := self.pods()) == 1 and pods[0]["metadata"]["uid"], "one pod")


def test_the_bundle_serves_is_repaired_and_upgrades_locked(product, kube):
    with LockedSample(product.client, kube, "locked") as sample:
        sample.install(bundle_files(sample.name), locked=True)
        assert sample.publish("first", version="v1alpha1", text="Hello") == {"message": "Hello"}
        assert sample.status()["lock"]["state"] == "Locked"

        path = f"/apis/apps/v1/namespaces/{sample.namespace}/deployments/{sample.name}"
        installer = f"system:serviceaccount:{sample.namespace}:installer"
        shell_in = [{"op": "add", "path": "/spec/template/spec/containers/0/command", "value": ["sh"]}]
        status, reply = kube.request("PATCH", path, shell_in, installer, "application/json-patch+json")
        assert (status, "The lock refuses" in reply["message"]) == (403, True)

        before = sample.ready_pod()
        kube.call("DELETE", path)
        eventually(lambda: sample.ready_pod() != before, "a new pod")
        sample.declare(bundle_files(sample.name, "1.1.0"), locked=True).reach("Healthy")
        assert sample.publish("second", version="v1alpha1", text="Again") == {"message": "Again"}
        assert (sample.status()["installed_version"], sample.status()["lock"]["state"]) == ("1.1.0", "Locked")

        sample.uninstall()  # which ends the conversion, so that the Notices that stay can be read
        assert sample.notice("first")


def test_the_chart_is_locked_and_unlocked_in_flight_and_its_hooks_run(product, kube):
    with LockedSample(product.client, kube, "locked-chart") as sample:
        sample.install(chart_files(sample.name), values={"welcome": "Come in."})
        pod = sample.ready_pod()

        assert sample.change(locked=True).reach("Healthy")["lock"]["state"] == "Locked"
        sample.change(values={"welcome": "Come back."}).reach("Healthy")
        assert sample.published("welcome") == {"message": "Come back."}

        assert sample.change(locked=False).reach("Healthy")["lock"]["state"] == "Unlocked"
        assert sample.ready_pod() == pod
