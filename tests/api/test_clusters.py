import base64
import dataclasses
import json
import subprocess
import time

import pytest
import yaml
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, utils

from controlplane.local.host import free_port
from controlplane.local.sandbox.cluster import Sandbox, serving_pair
from controlplane.local.supervisor import Supervisor
from extensions.compat.rbac import kubeconfig_command
from extensions.kube.kubeconfig import read_kubeconfig
from extensions.models import Cluster
from tests.api.support import stored
from tests.support.cluster import admin_environment

IDENTITY = "system:serviceaccount:leastwise:leastwise"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def edited(kubeconfig, cluster=None, user=None):
    config = yaml.safe_load(kubeconfig)
    config["clusters"][0]["cluster"].update(cluster or {})
    config["users"][0]["user"].update(user or {})
    return yaml.safe_dump(config)


def token_that_expires(kube, seconds_from_now):
    """A token as the sandbox issues them, signed with its key. It would itself issue none for under ten minutes."""
    path = "/api/v1/namespaces/leastwise/serviceaccounts/leastwise/token"
    header, payload, _ = kube.call("POST", path, {"spec": {}})["status"]["token"].split(".")
    now = int(time.time())
    claims = json.loads(base64.urlsafe_b64decode(f"{payload}=="))
    claims |= {"iat": now - 7200, "nbf": now - 7200, "exp": now + seconds_from_now}

    def part(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")

    signed = f"{header}.{part(json.dumps(claims).encode())}"
    key = serialization.load_pem_private_key(kube.admin_kubeconfig.with_name("accounts.key").read_bytes(), None)
    halves = utils.decode_dss_signature(key.sign(signed.encode(), ec.ECDSA(hashes.SHA256())))
    return f"{signed}.{part(b''.join(half.to_bytes(32) for half in halves))}"


def refusal(api, field="kubeconfig", **body):
    before = stored()
    error = api.call(400, "POST", "clusters/", {"name": "lab", **body})
    assert stored() == before
    assert list(error["fields"]) == [field]
    return error["message"]


def test_the_credential_is_encrypted_and_in_no_answer(admin_api, teammate_api, kube):
    body = {"name": "lab", "kubeconfig": kube.kubeconfig(), "administrators": ["platform"]}
    created = admin_api.call(201, "POST", "clusters/", body)
    assert (created["identity"], created["server"]) == (IDENTITY, kube.server)
    assert teammate_api.get("clusters/lab/") == created

    first, second = read_kubeconfig(kube.kubeconfig()).token, token_that_expires(kube, 3600)
    assert first not in str(stored())
    assert Cluster.objects.get().endpoint().token == first
    change = {"kubeconfig": edited(kube.kubeconfig(), user={"token": second})}
    replaced = teammate_api.call(200, "PATCH", "clusters/lab/", change)
    assert Cluster.objects.get().endpoint().token == second

    answers = str([created, replaced, admin_api.get("clusters/"), admin_api.get("events/")])
    for secret in (first, second, Cluster.objects.get().sealed_credential):
        assert secret not in answers
    assert admin_api.rows("events/")[0]["changes"] == {"credential": {}}


def test_a_bad_replacement_leaves_the_cluster_as_it_was(lab, admin_api, kube):
    before = stored()
    change = {"kubeconfig": edited(kube.kubeconfig(), user={"token": "wrong"}), "administrators": ["platform"]}
    admin_api.call(400, "PATCH", "clusters/lab/", change)
    assert stored() == before


def test_a_name_is_registered_once(lab, admin_api, kube):
    admin_api.call(409, "POST", "clusters/", {"name": "lab", "kubeconfig": kube.kubeconfig()})


def test_a_cluster_is_deleted_with_its_registrations_and_its_history_stays(lab, admin_api):
    admin_api.call(204, "DELETE", "clusters/lab/")
    admin_api.call(404, "GET", "clusters/lab/")
    deleted = [(event["kind"], event["actor"]) for event in admin_api.rows("events/?cluster=lab&reason=Deleted")]
    assert deleted == [
        ("Cluster", "administrator"),
        ("TargetNamespace", "administrator"),
        ("ServiceAccount", "administrator"),
    ]


def test_an_invalid_name_is_refused(admin_api, kube):
    assert "'My Lab' is not a valid name" in refusal(admin_api, "name", name="My Lab", kubeconfig=kube.kubeconfig())


def test_an_unreachable_cluster_is_refused(admin_api, kube):
    server = f"https://127.0.0.1:{free_port()}"
    message = refusal(admin_api, kubeconfig=edited(kube.kubeconfig(), {"server": server}))
    assert message == f"kubeconfig: Cannot reach {server}: connection refused."


def test_a_wrong_authority_is_refused(admin_api, kube):
    wrong = {"certificate-authority-data": encoded(serving_pair()[0])}
    message = refusal(admin_api, kubeconfig=edited(kube.kubeconfig(), wrong))
    assert f"{kube.server}: its certificate is not trusted" in message


def test_a_wrong_or_expired_token_is_refused_without_being_quoted(admin_api, kube):
    for token in ("not-a-real-token", token_that_expires(kube, -3600)):
        message = refusal(admin_api, kubeconfig=edited(kube.kubeconfig(), user={"token": token}))
        assert f"{kube.server} does not accept the credential: it is wrong, expired" in message
        assert token not in message


def test_a_kubeconfig_can_neither_run_a_program_nor_read_a_file(admin_api, kube, tmp_path):
    trace, token = tmp_path / "ran", tmp_path / "token"
    token.write_text(read_kubeconfig(kube.kubeconfig()).token)
    for user, cause in [
        ({"exec": {"command": "touch", "args": [str(trace)]}}, "`exec` runs a program"),
        ({"tokenFile": str(token)}, "`tokenFile` names a local file"),
    ]:
        message = refusal(admin_api, kubeconfig=edited(kube.kubeconfig(), user={"token": None, **user}))
        assert cause in message
        assert "/api/v1/cluster-identity/" in message
    assert not trace.exists()


def test_broken_yaml_is_refused_with_its_line(admin_api):
    assert "kubeconfig, line 2" in refusal(admin_api, kubeconfig="kind: Config\nusers: a: b\n")


@pytest.mark.parametrize("body", [{}, {"kubeconfig": "text", "in_cluster": True}])
def test_exactly_one_way_to_connect_is_needed(admin_api, body):
    assert "Give a kubeconfig, or" in refusal(admin_api, **body)


def test_in_cluster_registration_stores_no_credential(admin_api, kube, settings, monkeypatch, tmp_path):
    settings.LEASTWISE_SERVICE_ACCOUNT_DIR = str(tmp_path)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    assert "does not run in a cluster" in refusal(admin_api, "in_cluster", in_cluster=True)

    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", kube.server.rpartition(":")[2])
    (tmp_path / "ca.crt").write_text(kube.authority)
    (tmp_path / "token").write_text(read_kubeconfig(kube.kubeconfig()).token)
    assert admin_api.call(201, "POST", "clusters/", {"name": "lab", "in_cluster": True})["identity"] == IDENTITY
    assert Cluster.objects.get().sealed_credential == ""


class SandboxWithClientCertificates(Sandbox):
    def _apiserver(self, port):
        service = super()._apiserver(port)
        return dataclasses.replace(service, command=[*service.command, "--client-ca-file=../clients.crt"])


def test_a_client_certificate_registers_and_its_key_is_encrypted(admin_api, tmp_path):
    certificate, key = serving_pair()
    (tmp_path / "clients.crt").write_text(certificate)
    sandbox = SandboxWithClientCertificates(tmp_path / "sandbox", durable=False)
    with Supervisor(tmp_path / "logs") as supervisor:
        sandbox.start(supervisor)
        supervisor.wait_until_ready("kube-apiserver")
        user = {"token": None, "client-certificate-data": encoded(certificate), "client-key-data": encoded(key)}
        body = {"name": "lab", "kubeconfig": edited(sandbox.admin_kubeconfig.read_text(), user=user)}
        assert admin_api.call(201, "POST", "clusters/", body)["identity"] == "Leastwise sandbox"
    assert key.splitlines()[1] not in str(stored())
    assert Cluster.objects.get().endpoint().client_key == key


def test_the_identity_manifest_and_its_command_give_a_kubeconfig_that_registers(admin_api, kube, tmp_path):
    environment = admin_environment(kube, tmp_path)

    def shell(command, given=b""):
        done = subprocess.run(command, shell=True, input=given, env=environment, capture_output=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    # The sandbox has this identity already. Under another name, the manifest has to create all of it.
    manifest = admin_api.send("GET", "cluster-identity/", accept="*/*").content
    shell("kubectl apply -f -", manifest.replace(b"leastwise", b"newcomer"))
    body = {"name": "lab", "kubeconfig": shell(kubeconfig_command("newcomer", "newcomer"))}
    assert admin_api.call(201, "POST", "clusters/", body)["identity"] == "system:serviceaccount:newcomer:newcomer"
